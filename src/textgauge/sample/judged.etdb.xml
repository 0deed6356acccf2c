<?xml version="1.0" encoding="UTF-8"?>
<database>
  <version_id>The sample of textgauge. Its scores and verdicts are model-labelled.</version_id>
  <source>
    <s_sent>Die Fähre legt um zwölf Uhr am alten Nordpier ab.</s_sent>
    <ielist><iedef id="0">the ferry leaves</iedef><iedef id="1">at noon</iedef><iedef id="2">from the old north pier</iedef></ielist>
    <targets>
      <tgt><t_sent>The ferry leaves the old north pier at noon.</t_sent><eval val="10"/><ie id="0" val="ok"/><ie id="1" val="ok"/><ie id="2" val="ok"/></tgt>
      <tgt><t_sent>The ferry leaves from the old north pier at noon.</t_sent><eval val="10"/><ie id="0" val="ok"/><ie id="1" val="ok"/><ie id="2" val="ok"/></tgt>
      <tgt><t_sent>The ferry departs at twelve o'clock at the old north pier.</t_sent><eval val="9"/><ie id="0" val="ok"/><ie id="1" val="ok"/><ie id="2" val="syn"/></tgt>
      <tgt><t_sent>The ferry puts off twelve clock on old pier.</t_sent><eval val="3"/><ie id="0" val="mean"/><ie id="1" val="syn"/><ie id="2" val="miss"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Wegen des Sturms bleibt der Hafen bis Donnerstag geschlossen.</s_sent>
    <targets>
      <tgt><t_sent>The harbour will stay closed until Thursday because of the storm.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>Because of the storm, the harbour will stay closed until Thursday.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>Due to the storm, the port remains closed until Thursday.</t_sent><eval val="9"/></tgt>
      <tgt><t_sent>Because the storm stays the port to Thursday closed.</t_sent><eval val="4"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Bereits gekaufte Fahrkarten behalten ihre Gültigkeit.</s_sent>
    <targets>
      <tgt><t_sent>Tickets that have already been bought remain valid.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>Tickets that have already been purchased remain valid.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>Already bought tickets keep their validity.</t_sent><eval val="7"/></tgt>
      <tgt><t_sent>Already bought driving cards keep validity.</t_sent><eval val="3"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Die Überfahrt dauert bei ruhiger See etwa 45 Minuten.</s_sent>
    <ielist><iedef id="0">the crossing</iedef><iedef id="1">about 45 minutes</iedef><iedef id="2">if the sea is calm</iedef></ielist>
    <targets>
      <tgt><t_sent>The crossing takes about 45 minutes when the sea is calm.</t_sent><eval val="10"/><ie id="0" val="ok"/><ie id="1" val="ok"/><ie id="2" val="ok"/></tgt>
      <tgt><t_sent>The crossing takes about 45 minutes in calm seas.</t_sent><eval val="10"/><ie id="0" val="ok"/><ie id="1" val="ok"/><ie id="2" val="ok"/></tgt>
      <tgt><t_sent>The crossing lasts about 45 minutes with a calm sea.</t_sent><eval val="8"/><ie id="0" val="ok"/><ie id="1" val="ok"/><ie id="2" val="ok"/></tgt>
      <tgt><t_sent>The crossing takes about 54 minutes at quiet lake.</t_sent><eval val="2"/><ie id="0" val="ok"/><ie id="1" val="mean"/><ie id="2" val="mean"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Auf der Insel leben weniger als 800 Menschen.</s_sent>
    <targets>
      <tgt><t_sent>Fewer than 800 people live on the island.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>On the island live fewer than 800 people.</t_sent><eval val="6"/></tgt>
      <tgt><t_sent>On the island less than 800 humans life.</t_sent><eval val="3"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Die meisten von ihnen arbeiten im Sommer im Tourismus.</s_sent>
    <targets>
      <tgt><t_sent>Most of them work in tourism during the summer.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>Most of them work in tourism in the summer.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>Most of them work in the summer in tourism.</t_sent><eval val="7"/></tgt>
      <tgt><t_sent>The most of them work in summer.</t_sent><eval val="3"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>„Wir haben so etwas noch nie erlebt“, sagte die Bürgermeisterin.</s_sent>
    <targets>
      <tgt><t_sent>"We have never seen anything like this," the mayor said.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>"We have never seen anything like it," said the mayor.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>"We have never experienced such a thing," said the mayor.</t_sent><eval val="9"/></tgt>
      <tgt><t_sent>"We have so something never lived", said the citizen master.</t_sent><eval val="1"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Der Gemeinderat will den Deich um einen Meter erhöhen.</s_sent>
    <targets>
      <tgt><t_sent>The council wants to raise the dyke by one metre.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>The local council wants to raise the dyke by a metre.</t_sent><eval val="10"/></tgt>
      <tgt><t_sent>The municipal council wants to increase the dike by one meter.</t_sent><eval val="7"/></tgt>
      <tgt><t_sent>The community advice will the dike at one meter increase.</t_sent><eval val="1"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Die Arbeiten sollen 3,2 Millionen Euro kosten.</s_sent>
    <targets>
      <tgt><t_sent>The work is expected to cost 3.2 million euros.</t_sent><eval val="10"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Nicht alle Einwohner sind mit dem Plan einverstanden.</s_sent>
    <ielist><iedef id="0">not all residents</iedef><iedef id="1">agree with the plan</iedef></ielist>
    <targets>
      <tgt><t_sent>Not all residents agree with the plan.</t_sent><eval val="10"/><ie id="0" val="ok"/><ie id="1" val="ok"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Sie fürchten, dass die Aussicht auf das Meer verloren geht.</s_sent>
    <targets>
      <tgt><t_sent>They fear that the view of the sea will be lost.</t_sent><eval val="10"/></tgt>
    </targets>
  </source>
  <source>
    <s_sent>Eine Entscheidung wird für das kommende Frühjahr erwartet.</s_sent>
    <targets>
      <tgt><t_sent>A decision is expected next spring.</t_sent><eval val="10"/></tgt>
    </targets>
  </source>
</database>
