local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local ledger = require "spec.fixtures.ledger"
local refusals = require "spec.fixtures.refusals"

local file, by_city = ledger.file, ledger.by_city

local function refused(source, ...) return ledger.refuses(nil, source, ...) end

local function listed(source)
  local rows = {}
  for row in cuboid.rows(source) do
    rows[#rows + 1] = row
  end
  return rows
end

describe("a file's table", function()
  after_each(files.remove_all)

  for name, text in pairs {
    ["a sep= line"] = "sep=:\ncity:amount\nBern:1\nChur:2\n",
    ["a sep= line that was saved again"] = '\u{FEFF}"sep=;";\r\ncity;amount\r\nBern;1\r\nChur;2\r\n',
    ["a title"] = "Sales\n\ncity,amount\nBern,1\nChur,2\n",
    ["a padded title"] = "Sales;\n;\ncity;amount\nBern;1\nChur;2\n",
    ["a title with other separators"] = "Sales, net, by city\ncity\tamount\nBern\t1\nChur\t2\n",
    ["comments"] = "# exported by hand\n# on Monday\ncity|amount\nBern|1\nChur|2\n",
    ["many blank lines"] = ("\n"):rep(300) .. "city,amount\nBern,1\nChur,2\n",
    ["trailing separators under the header only"] = "city,amount\nBern,1,\nChur,2,\n",
    ["a trailing separator in the header only"] = "city,amount,\nBern,1\nChur,2\n",
    ["trailing separators in one row"] = "city,amount\nBern,1\nChur,2,,\n",
    ["a row of units"] = "city,amount\n,EUR\nBern,1\nChur,2\n",
    ["a row of bracketed units"] = "city,amount\n-,[1000 t]\nBern,1\nChur,2\n",
    ["a row of units with dashes"] = "city,amount\n-,-\nBern,1\nChur,2\n",
    ["a padded note"] = "city,amount\nBern,1\nChur,2\nSource: x,\n",
    ["notes"] = 'city;amount\nBern;1\nChur;2\n;\n__________\n* provisional;\n"\u{A9} BFS, 2024"\nQuelle: BFS\n',
    ["spaces that do not show"] = "city,amount\n\u{200B}Bern\u{3000},1\nChur\u{202F} ,2\n",
  } do
    it("is found despite " .. name, function()
      assert.equal("Bern=1 Chur=2", by_city(file(text)))
      assert.same({ { city = "Bern", amount = "1" }, { city = "Chur", amount = "2" } }, listed(file(text)))
    end)
  end

  it("is found by the names that are looked for, under lines as wide as itself", function()
    local text = "Report,Sales\nExported,2024-01-31\nnote, AMOUNT ,City\nx,1,Bern\n"
    assert.equal("Bern=1", by_city(file(text)))
    text = "Report,Sales,Q1\ntown,price,qty\nBern,2,3\n"
    assert.equal("Bern=6", by_city(file(text), { map = { city = "town", amount = "price * qty" } }))
    local dimension =
      cuboid.open():dimension("d", { source = file "Shops,2024\nshop,land\na,CH\n", levels = { "land", "shop" } })
    assert.same({ "CH", "a" }, dimension:member("a").path)
  end)

  it("has its units passed over where the first row has no number under them", function()
    local rows = listed(file "date,city,note,qty,amount\n,,,-,$\n2024-01-05,Bern,,,\n2024-01-06,Chur,,,2\n")
    assert.equal(2, #rows)
    assert.equal("Bern", rows[1].city)
  end)

  it("needs the option notes for a row that may be one", function()
    for _, note in ipairs { "Figures may not add up exactly.,,", "Unit: tonnes,,", "Source:,ONS," } do
      local text = "city,land,amount\nBern,CH,1\n" .. note .. "\n"
      refused(file(text), ":3:", "notes = true", "notes = false")
      assert.equal(1, #listed(file(text, { notes = true })))
      assert.equal(2, #listed(file(text, { notes = false })))
    end
  end)

  it("keeps a row that only lacks its values", function()
    assert.equal(4, #listed(file "city,amount\nBern,1\nLa Chaux de Fonds,\n#17,\nnote:17,\n"))
    assert.equal("Note: rent=5", by_city(file "city,amount\nNote: rent,5\n"))
  end)

  it("is not taken to begin at a title that names a column", function()
    local source = file("City\ncity,1,2\nBern,5,6\n", { unpivot = { keep = "city", key = "year", value = "amount" } })
    assert.equal("Bern=11", by_city(source))
  end)

  it(
    "keeps the lines of the file",
    function() refused(file "sep=;\nTitle\n\ncity;amount\n;EUR\nBern;1\nChur;x\n", ":7:") end
  )

  it("loses no row to a header that is too narrow", function()
    refused(file "city,amount\nBern,1,x\nChur,2,y\n", ":2:", "3 cells")
    assert.error_matches(function() listed(file "a,b\nx,1,2\ny,3,4\n") end, "3 cells")
  end)

  it("is not shifted by a stray comma that looks like a trailing one", function()
    refused(file "city,amount,note\nBern,5,x\nChur,1,200,\n", ":3:", "4 cells")
    refused(file "city,amount,note\nBern,5,\nChur,1,5,\n", ":3:", "4 cells")
  end)

  it("may have no header, and gains no row from one that the option repeats", function()
    local options = { columns = { "city", "amount" } }
    assert.equal("Bern=1 Chur=2", by_city(file("Bern;1\nChur;2\n", options)))
    assert.equal("Bern=1", by_city(file("City;Amount\nBern;1\n", options)))
  end)

  it("is not split at the commas in a long quoted cell", function()
    local note = ("a,b\nc,d\ne\nf,g,h\ni\n"):rep(10) .. "j"
    assert.same({ { city = "Bern", note = note } }, listed(file('city;note\nBern;"' .. note .. '"\n')))
  end)

  it("is refused where two separators fit", function()
    assert.error_matches(function() listed(file "a;b,c\n1;2,3\n") end, "separator")
  end)
end)

describe("a totals row", function()
  after_each(files.remove_all)

  local ROWS = "city,amount\nBern,1\nChur,2\nSion,4\n"

  for _, key in ipairs {
    "Total",
    "Grand Total:",
    "Summe",
    "Insgesamt",
    "Sum",
    "All cities",
    "Total 2024",
    "Bern Total",
    "",
  } do
    it(("is refused as %q, unless the file is said to have none"):format(key), function()
      local text = ROWS .. key .. ",7\n"
      refused(file(text), ":5:", "totals = false")
      assert.equal("Bern=1 Chur=2 Sion=4 " .. key .. "=7", by_city(file(text, { totals = false })))
    end)
  end

  it("is refused at the top, and at the end of each of several files", function()
    refused(file "city,amount\n,7\nBern,1\nChur,2\nSion,4\n", ":2:", "totals")
    refused({ file(ROWS .. ",7\n"), file(ROWS .. ",7.0\n") }, ":5:", "totals")
  end)

  it("is refused as a subtotal of the first rows, and where rounding keeps it from adding up", function()
    refused(file "city,amount\nBern,1\nChur,2\nTotal North,3\nSion,5\n", ":4:", "Total North", "totals = false")
    refused(file "city,amount\nBern,100.1\nChur,200.2\nSion,400.4\nAll cities,700.8\n", ":5:", "totals = false")
  end)

  it("is named as one where a calendar would refuse it anyway", function()
    local shape = { dimensions = { "date", "city" } }
    ledger.refuses(shape, file "date,city,amount\n2024-01-05,Bern,1\nTotal,,1\n", ":3:", "totals row")
    ledger.refuses(shape, file "date,city,amount\n2024-01-05,Bern,1\n,Total,1\n", ":3:", "totals row")
  end)

  it("is not seen in a blank key or a name that holds no sum", function()
    assert.equal("Bern=1 Chur=2 Sion=4 =8", by_city(file(ROWS .. ",8\n")))
    assert.equal("Bern=1 Chur=2 Sion=4 Total Wine=8", by_city(file(ROWS .. "Total Wine,8\n")))
  end)
end)

describe("unpivot", function()
  after_each(files.remove_all)

  local WIDE = "Budget\ncity;2023;2024\nBern;1.200;2,5\nChur;;4\n"
  local BY_YEAR = { dimensions = { "city", "year" } }

  local function years(fields)
    fields.key, fields.value = "year", "amount"
    return { unpivot = fields }
  end

  it("makes a row of each cell, and one column of their numbers", function()
    for _, fields in ipairs { { columns = { 2023, "2024" } }, { keep = "CITY" } } do
      local cube = ledger.new(BY_YEAR)
      assert.equal(4, cube:load(file(WIDE, years(fields))).read)
      assert.equal("Bern/2023=1200 Bern/2024=2.5 Chur/2024=4", ledger.show(cube, "city", "year"))
    end
  end)

  it("serves cuboid.rows", function()
    local rows = listed(file(WIDE, years { columns = 2024 }))
    assert.same({ city = "Chur", ["2023"] = "", year = "2024", amount = "4" }, rows[2])
  end)

  it("takes headers that are months", function()
    local cube = ledger.new { dimensions = { "date", "city" } }
    cube:load(file("city,Jan-24,Feb-24\nBern,1,2\n", { unpivot = { keep = "city", key = "date", value = "amount" } }))
    assert.equal("2024-01=1 2024-02=2", ledger.show(cube, "date.month"))
  end)

  it("names the line of a bad cell or row, and refuses totals", function()
    local function refuses(text, ...) ledger.refuses(BY_YEAR, file(text, years { keep = "city" }), ...) end
    refuses("city,2023,2024\nBern,1,2\nChur,3,x\n", ":3:", '"x"')
    refuses("city,2023,2024\nBern,1,2\nChur,3\n", ":3:", "2 cells")
    refuses("city,2023,2024,Total\nBern,1,2,3\n", "totals")
    refuses("city,2023,2024\na,1,2\nb,1,2\nc,1,2\n,3,6\n", ":5:", "totals")
  end)

  it("has its fields checked", function()
    refused(file(WIDE, years { columns = { 2023, 2025 } }), "2025")
    refused(file("city,year,2023\na,b,1\n", years { columns = 2023 }), "second column")
    refused(file(WIDE, years { keep = { "city", 2023, 2024 } }), "no column")
    refusals.of_call(cuboid.open(), function() cuboid.csv("x", { unpivot = { columns = "a" } }) end, "key, value")
  end)
end)

describe("an error that shows only once several files have been read", function()
  after_each(files.remove_all)

  it("names the file of a fact", function()
    for _, key in ipairs { "BERN", "Bern Total" } do
      local first, second =
        files.holding "city,amount\nBern,1\n", files.holding("city,amount\nChur,1\n" .. key .. ",2\n")
      refused({ first, second, files.holding "city,amount\nBern,2\n" }, second .. ":3:", key)
    end
  end)

  it("names both files of a dimension's rows that disagree", function()
    local ws = cuboid.open()
    local function refuses(first, second, definition)
      definition.source = { files.holding(first), files.holding(second) }
      local places = { definition.source[2] .. ":2:", "line 2 of " .. definition.source[1] }
      refusals.of_data(ws, function() ws:dimension("d", definition) end, table.unpack(places))
    end
    refuses("land,shop\nCH,a\n", "land,shop\nAT,a\n", { levels = { "land", "shop" } })
    refuses("day,on\na,31/01/2024\n", "day,on\nb,01/30/2024\n", { levels = { "day" }, time = "on" })
  end)
end)
