<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
  <public publicId="-//textgauge//DTD Recipe//EN" uri="dtd/recipe.dtd"/>
  <public publicId="-//textgauge//DTD Notice//EN" uri="dtd/notice.dtd"/>
</catalog>
