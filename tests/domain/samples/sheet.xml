<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>
<row r="1"><c r="A1" t="inlineStr"><is><t>spoken</t></is></c><c r="B1" t="inlineStr"><is><t>weight</t></is></c></row>
<row r="2"><c r="A2" t="str"><f>C2</f><v>Iron 5mg</v></c><c r="B2"><f>2*3</f><v>6</v></c></row>
<row r="4"><c r="A4" s="1"><v>0.25</v></c><c r="C4" s="2"><v>46000</v></c><c r="D4" t="b"><v>1</v></c></row>
</sheetData></worksheet>
