local core = require "cuboid.core"
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local workbook = require "spec.fixtures.workbook"

local row = workbook.row

-- LibreOffice 7.4 wrote these.
local SALES = "spec/fixtures/workbooks/sales.xlsx"
local SALES_1904 = "spec/fixtures/workbooks/sales_1904.xlsx"
local FORMS = "spec/fixtures/workbooks/forms.xlsx"

local function rows_of(source)
  local rows = {}
  for found in cuboid.rows(source) do
    rows[#rows + 1] = found
  end
  return rows
end

local function read(book, options) return rows_of(cuboid.xlsx(workbook.holding(book), options)) end

---What one cell reads as.
local function cell(xml, book, options)
  book = book or {}
  book.rows = row("name", "value") .. row("x", xml)
  return read(book, options)[1].value
end

local function refused(action, ...)
  local ok, message = pcall(action)
  assert.is_false(ok, "the call was not refused")
  for _, words in ipairs { ... } do
    assert.matches(words, message, 1, true)
  end
end

local function cities()
  local ws = cuboid.open()
  ws:dimension("city", {})
  return ws:cube("c", { dimensions = "city", measures = "amount" })
end

describe("a workbook", function()
  after_each(files.remove_all)

  describe("that LibreOffice wrote", function()
    it("gives dates, shared strings, numbers and the values of formulas, in both date systems", function()
      local expected = {
        { date = "2024-01-05", city = "Zürich", price = "600.25", quantity = "2", amount = "1200.5" },
        { date = "2024-02-17", city = "Zürich", price = "-7.25", quantity = "1", amount = "-7.25" },
        { date = "2024-02-29", city = "Bern", price = "0.1", quantity = "3", amount = "0.3" },
      }
      assert.same(expected, rows_of(SALES))
      assert.same(expected, rows_of(cuboid.xlsx(SALES_1904)))
    end)

    it("serves dimensions and facts", function()
      local ws = cuboid.open()
      ws:calendar("date", { from = "2024-01-01", to = "2024-12-31" })
      ws:dimension("city", { source = SALES })
      local sales = ws:cube("sales", { dimensions = { "date", "city" }, measures = "amount" })
      assert.equal(3, sales:load(SALES).loaded)
      assert.equal(-6.95, sales:get("amount", { date = "2024-02" }))
      assert.equal(1193.25, sales:get("amount", { city = "Zürich" }))
    end)

    it("gives each kind of cell as text", function()
      local values = {}
      for found in cuboid.rows(cuboid.xlsx(FORMS, { sheet = "Kinds" })) do
        values[found.kind] = found.value
      end
      assert.same({
        moment = "2024-03-01T09:30:00",
        time = "09:30:00",
        duration = "1.5",
        code = "00501",
        percent = "0.25",
        boolean = "true",
        large = "150000000000000000000",
        small = "0.00000012",
        rich = "half bold & <plain>",
        lines = "one\ntwo",
        escape = "a_x000D_b",
        joined = "ab",
        nothing = "",
        digits = "007",
      }, values)
    end)

    it("has its sheet chosen by name or position, hidden or not", function()
      assert.same({ { code = "x" } }, rows_of(cuboid.xlsx(SALES, { sheet = " lookup" })))
      assert.same({ { code = "x" } }, rows_of(cuboid.xlsx(SALES, { sheet = 3 })))
      refused(function() rows_of(cuboid.xlsx(SALES, { sheet = "Sails" })) end, 'no sheet "Sails"', '"Sales", "Empty"')
      refused(function() rows_of(cuboid.xlsx(SALES, { sheet = 4 })) end, "no sheet 4")
      refused(function() cuboid.xlsx(SALES, { sheet = 0 }) end, "position from 1")
      refused(function() cuboid.xlsx(SALES, { separator = ";" }) end, 'no option "separator"')
      refused(function() rows_of(cuboid.xlsx(SALES, { sheet = "Empty" })) end, "it is empty")
    end)

    it("is refused where several sheets could be meant", function()
      refused(function() rows_of(FORMS) end, "4 sheets", '"Report", "Errors"', '{ sheet = "Kinds" }')
    end)

    it("has its table found under a title, with merged labels on each of their rows", function()
      local rows = rows_of(cuboid.xlsx(FORMS, { sheet = "Report", totals = false }))
      assert.same({ region = "East", city = "Chur", amount = "1" }, rows[1])
      assert.same({ region = "East", city = "Davos", amount = "2" }, rows[2])
      assert.same({ region = "West", city = "Sion", amount = "4" }, rows[3])
    end)

    it("makes an error value a bad row, unless it is said to mean empty", function()
      local cube = cities()
      refused(function() cube:load(cuboid.xlsx(FORMS, { sheet = "Errors" })) end, '["Errors"]:3:', "#DIV/0!")
      cube:load(cuboid.xlsx(FORMS, { sheet = "Errors", missing = { "#DIV/0!", "#N/A" } }))
      assert.equal(5, cube:get("amount", {}))
    end)

    it("is refused, and never misread, with any one byte changed or cut short", function()
      local bytes, expected, refusals = files.read(SALES_1904), rows_of(SALES_1904), 0
      for at = 1, #bytes, 13 do
        local changed = bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 0x10) .. bytes:sub(at + 1)
        for _, damaged in ipairs { changed, bytes:sub(1, at) } do
          local ok, rows = pcall(rows_of, cuboid.xlsx(files.holding(damaged)))
          if ok then assert.same(expected, rows, "byte " .. at) end
          refusals = refusals + (ok and 0 or 1)
        end
      end
      assert.is_true(refusals > #bytes // 13)
    end)

    it("is read or refused whichever allocation fails", function()
      local source = cuboid.xlsx(FORMS, { sheet = "Report", totals = false })
      local expected = rows_of(source)
      for n = 1, math.huge do
        core.fail_allocation(n)
        local ok, rows = pcall(rows_of, source)
        local unused = core.fail_allocation(0)
        if ok then assert.same(expected, rows) end
        if not ok then assert.matches("not enough memory", rows) end
        if unused > 0 then break end
      end
    end)
  end)

  it("may have inline strings, runs, escapes and guides to pronunciation", function()
    assert.equal("ab", cell '<c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r></is></c>')
    assert.equal("a\rb_x_é", cell "a_x000D_b_x__x00e9_")
    local strings = "<si><t/></si><si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>"
    assert.equal("東京", cell('<c t="s"><v>1</v></c>', { strings = strings }))
    assert.equal("2024-01-31T09:30:00", cell '<c t="d"><v>2024-01-31T09:30:00</v></c>')
    assert.equal("7", cell "<x:c><x:v>7</x:v></x:c>")
  end)

  it("gives numbers to the 15 digits that a spreadsheet shows", function()
    for stored, shown in pairs {
      ["1.1000000000000001"] = "1.1",
      ["0.30000000000000004"] = "0.3",
      ["-2.2999999999999998"] = "-2.3",
      ["7.0000000000000007E-2"] = "0.07",
      ["1.4999999999999999E-4"] = "0.00015",
      ["0.33333333333333331"] = "0.333333333333333",
      ["9007199254740993"] = "9007199254740993",
      ["12.0"] = "12",
    } do
      assert.equal(shown, cell(("<c><v>%s</v></c>"):format(stored)))
    end
  end)

  it("tells dates from numbers by their formats", function()
    local function shown(format, serial, settings)
      return cell(('<c s="1"><v>%s</v></c>'):format(serial), { formats = { format }, settings = settings })
    end
    for _, format in ipairs { 14, 17, 22, 31, "mmm", "[$-409]d\\-mmm;@", 'yyyy"年"', "YYYY-MM-DD HH:MM:SS.000" } do
      assert.equal("2024-01-31", shown(format, 45322), format)
    end
    for _, format in ipairs { 0, 4, 46, 49, "General", '0 "days"', "[Red]0.0", "0.0\\m", "[h]:mm", "0.00E+00" } do
      assert.equal("45322", shown(format, 45322), format)
    end
    assert.equal("2024-02-01", shown(22, "45322.999999999"))
    assert.equal("18:00:00", shown("h:mm AM/PM", 0.75))
    assert.equal("2028-02-01", shown(14, 45322, '<workbookPr date1904="1"/>'))
    assert.same({ "1900-02-28", "60", "1900-03-01" }, { shown(14, 59), shown(14, 60), shown(14, 61) })
    assert.same({ "-1", "9999-12-31", "2958466" }, { shown(14, -1), shown(14, 2958465), shown(14, 2958466) })
  end)

  it("passes over a sheet of notes, but not a long list", function()
    local function beside(rows)
      local parts = workbook.parts { rows = row("city", "n") .. row("Bern", 1) }
      local tab, link = '<sheet name="Notes" r:id="n"/>', '<Relationship Id="n" Type="r/worksheet" Target="notes.xml"/>'
      parts["xl/workbook.xml"] = parts["xl/workbook.xml"]:gsub("<sheets>", "%0" .. tab)
      parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"]:gsub("<Relationships>", "%0" .. link)
      parts["xl/notes.xml"] = "<worksheet><sheetData>" .. rows .. "</sheetData></worksheet>"
      return rows_of(cuboid.xlsx(files.holding(workbook.zip(parts))))
    end
    assert.same({ { city = "Bern", n = "1" } }, beside(row "Exported today" .. row "by the till"))
    refused(function() beside(row("x"):rep(51)) end, "2 sheets")
    refused(function() beside(row "Title" .. row("Chur", 2)) end, "2 sheets")
  end)

  it("takes decimal commas from its text where it stores no fraction", function()
    local function total(last)
      local ws = cuboid.open()
      ws:dimension("k", {})
      local cube = ws:cube("c", { dimensions = "k", measures = "v" })
      local rows = row("k", "v") .. row("a", "1.234") .. row("b", "12,5") .. row("c", "") .. row("d", last)
      cube:load(
        cuboid.xlsx(workbook.holding { rows = rows, after = '<mergeCells><mergeCell ref="B3:B4"/></mergeCells>' })
      )
      return cube:get("v", {})
    end
    assert.equal(1253.5, total(7))
    refused(function() total(7.125) end, '"12,5" is not a number', "decimal")
  end)

  it("keeps a stored number's value whatever the decimal mark of its text cells", function()
    local cube = cities()
    local path = workbook.holding { rows = row("city", "amount") .. row("Bern", 1.234) .. row("Chur", "7,25") }
    refused(function() cube:load(cuboid.xlsx(path)) end, ":3:", '"7,25"')
    cube:load(cuboid.xlsx(path, { decimal = "," }))
    assert.equal(8.484, cube:get("amount", {}))
  end)

  it("is refused where a formula was never calculated", function()
    local unasked = { settings = '<calcPr fullCalcOnLoad="1"/>' }
    refused(function() cell "<c><f>1+1</f><v/></c>" end, ":2:", "B2", "never calculated")
    refused(function() cell("<c><f>1+1</f><v>0</v></c>", unasked) end, "never calculated")
    assert.equal("0", cell "<c><f>1-1</f><v>0</v></c>")
    assert.equal("", cell("<c><f>1+1</f></c>", {}, { missing = "#UNCALCULATED!" }))
  end)

  it("counts a merged amount once, and repeats a merged year", function()
    local rows = read {
      rows = row("year", "item", "freight") .. row(2024, "a", 5) .. row("<c/>", "b") .. row("<c/>", "c", 1),
      after = '<mergeCells><mergeCell ref="C2:C3"/><mergeCell ref="A2:A3"/></mergeCells>',
    }
    assert.same({ year = "2024", item = "b", freight = "" }, rows[2])
    assert.same({ year = "", item = "c", freight = "1" }, rows[3])
  end)

  it("places cells by their names, and reads a sheet of many pieces", function()
    local rows = { row("city", "gap", "amount") }
    for i = 1, 3000 do
      local template = '<row r="%d"><c t="str"><v>city %d</v></c><c r="C%d"><v>%d</v></c></row>'
      rows[i + 1] = template:format(2 * i, i, 2 * i, i)
    end
    local cube = cities()
    cube:load(cuboid.xlsx(workbook.holding { rows = table.concat(rows) }))
    local records = cube:query({ rows = "city" }):records()
    assert.equal(3000, #records)
    for i, record in ipairs(records) do
      assert.same({ city = "city " .. i, amount = i }, record)
    end
  end)

  it("is refused with the reason where it is not one, or is damaged", function()
    local function bytes(text) return rows_of(cuboid.xlsx(files.holding(text))) end
    local function with_sheet(xml, sizes)
      local parts = workbook.parts { rows = "" }
      parts["xl/sheet.xml"] = xml
      return bytes(workbook.zip(parts, sizes))
    end
    refused(function() rows_of "absent.XLSX" end, '"absent.XLSX"', "No such file")
    refused(function() bytes "city,amount\nBern,1\n" end, "not an xlsx workbook", "cuboid.csv")
    refused(function() bytes(workbook.zip { ["content.xml"] = "<a/>" }) end, "no xlsx sheet")
    refused(function() with_sheet(nil) end, "damaged", "xl/sheet.xml")
    refused(function() with_sheet "<worksheet><sheetData>" end, "damaged", "not XML")
    refused(function() with_sheet '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>' end, "DOCTYPE")
    refused(function() with_sheet(("<a>"):rep(300)) end, "nests too deeply")
    refused(function() cell '<c t="s"><v>0</v></c>' end, "row 2", "unknown shared string")
    refused(function() cell '<c r="A2"><v>1</v></c>' end, 'misplaced cell "A2"')
    refused(function() cell '<c r="XFE2"><v>1</v></c>' end, 'misplaced cell "XFE2"')
    refused(function() read { rows = '<row r="2"/><row r="2"/>' } end, "misplaced row")
    local vast = workbook.zip(workbook.parts { rows = row "a" }, { ["xl/strings.xml"] = (1 << 30) + 1 })
    refused(function() bytes(vast) end, "xl/strings.xml", "limit of 1024 MiB")
  end)

  it("needs libzip and expat, which nothing else does", function()
    local script = files.holding(([[
      local cuboid = require "cuboid"
      for row in cuboid.rows "examples/retail/stores.csv" do io.write(row.store_id, " ") end
      print(pcall(cuboid.rows, %q))]]):format(SALES))
    for package, libraries in pairs { libzip4 = "libzip.so.4 libzip.so.5", libexpat1 = "libexpat.so.1" } do
      -- The loader stops at a file of the right name, even an empty one.
      local line = "d=$(mktemp -d); (cd $d; touch %s); LD_LIBRARY_PATH=$d '%s' run '%s'; rm -r $d"
      local process <close> = assert(io.popen(line:format(libraries, arg[-2], script)))
      assert.matches("^101 .*false.*the package " .. package, process:read "a")
    end
  end)
end)
