<!DOCTYPE notice PUBLIC "-//textgauge//DTD Notice//EN" "notice.dtd">
<notice>
  <title>Winter timetable</title>
  <p>From November the last ferry leaves at six.</p>
  <warning>The ramp may be icy.</warning>
</notice>
