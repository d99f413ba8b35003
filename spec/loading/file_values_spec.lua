local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local ledger = require "spec.fixtures.ledger"

local file = ledger.file

local SMALL_WINDOWS = { threads = 3, block_rows = 4 }

describe("a column of numbers", function()
  after_each(files.remove_all)

  local function column(cells, separator, options)
    local lines = { "city" .. separator .. "amount" }
    for i, cell in ipairs(cells) do
      lines[i + 1] = ('c%d%s"%s"'):format(i, separator, cell)
    end
    return file(table.concat(lines, "\n"), options)
  end

  local function first(source, setup)
    local cube = ledger.new { setup = setup }
    cube:load(source)
    return cube:get("amount", { city = "c1" })
  end

  for _, mark in ipairs { ".", "," } do
    it(("reads short cells with %q anywhere, many at a time"):format(mark), function()
      local cells, expected = {}, {}
      for _, sign in ipairs { "", "-", "+" } do
        for _, digits in ipairs { "0", "7", "05", "120", "9081", "123456", "9876543", "10000000", "123456789" } do
          for place = 0, #digits + 1 do
            local text = sign .. (place > #digits and digits or digits:sub(1, place) .. "." .. digits:sub(place + 1))
            cells[#cells + 1], expected[#cells + 1] = text:gsub("%.", mark), tonumber(text)
          end
          cells[#cells + 1] = ""
          cells[#cells + 1] = "-"
        end
      end
      for _, simd in ipairs { true, false } do
        local cube = ledger.new { setup = { simd = simd } }
        cube:load(column(cells, ";", { decimal = mark }))
        for i, cell in ipairs(cells) do
          assert.equal(expected[i], cube:get("amount", { city = "c" .. i }), cell)
        end
      end
      for _, bad in ipairs { "1..2", "1.2.", "-.", ".", "--1", "1-1", "1/2", "1:2" } do
        local source = column({ "1", "2", (bad:gsub("%.", mark)), "4", "5" }, ";", { decimal = mark })
        assert.error_matches(function() first(source) end, ":4: .*is not a number")
      end
    end)
  end

  for cell, value in pairs {
    ["1,200.50"] = 1200.5,
    ["1.200,50"] = 1200.5,
    ["1,234,567"] = 1234567,
    ["12,34,567"] = 1234567,
    ["1.234.567"] = 1234567,
    ["1 200"] = 1200,
    ["1\u{A0}200,500"] = 1200.5,
    ["1\u{202F}200.5"] = 1200.5,
    ["1'200.50"] = 1200.5,
    ["0,125"] = 0.125,
    ["1234,567"] = 1234.567,
    ["$7.25"] = 7.25,
    ["-$7.25"] = -7.25,
    ["US$ -7.25"] = -7.25,
    ["7,25 \u{20AC}"] = 7.25,
    ["CHF 12.-"] = 12,
    ["(7.25)"] = -7.25,
    ["$ (7.25)"] = -7.25,
    ["(7,25 EUR)"] = -7.25,
    ["7.25-"] = -7.25,
    ["\u{2212}7"] = -7,
    ["12.5%"] = 0.125,
    ["-3 %"] = -0.03,
    ["1,5E+03"] = 1500,
    ["2.5e-2"] = 0.025,
  } do
    it("may hold " .. cell, function()
      assert.equal(value, first(column({ cell }, ",")))
      assert.equal(value, first(column({ cell }, ";")))
    end)
  end

  it("takes the usual words for empty", function()
    for _, word in ipairs { "NA", "n/a", "NULL", "-", "\u{2014}", "$ -", "- \u{20AC}", "\\N" } do
      assert.equal("c2=1", ledger.by_city(column({ word, "1" }, ",")), word)
    end
  end)

  it("makes a bad row of anything else", function()
    local cells = "#DIV/0! #N/A NaN inf 12x 1.2k 5M$ M$5 50\u{A2} "
      .. "1,2,3 1.20.300 1,234.5.6 (5 5) (-5) --5 -5- $5% $ % 1e 12.01.2024"
    for cell in cells:gmatch "%S+" do
      ledger.refuses(nil, column({ "1", cell }, ","), ":3:", "is not a number")
    end
    ledger.refuses(nil, column({ "12 34" }, ","), "is not a number")
  end)

  it("is settled by its last cell, however far away", function()
    for _, case in ipairs {
      { "1,200", "0,5", 1.2 },
      { "1,200", "0.5", 1200 },
      { "1.200", "0,5", 1200 },
      { "1.200", "0.5", 1.2 },
    } do
      local cells = { case[1] }
      for i = 2, 5000 do
        cells[i] = i == 5000 and case[2] or "7"
      end
      assert.equal(case[3], first(column(cells, ";"), SMALL_WINDOWS))
      assert.equal(case[3], first(column(cells, ","), SMALL_WINDOWS))
    end
  end)

  it("is refused if no cell settles it, but for points between commas", function()
    ledger.refuses(nil, column({ "7", "1,200" }, ","), ":3:", "1,200", "decimal")
    ledger.refuses(nil, column({ "1.200", "1,200" }, ","), ":3:", "decimal")
    ledger.refuses(nil, column({ "1.200" }, "\t"), ":2:", "decimal")
    assert.equal(1.2, first(column({ "1.200" }, ",")))
    assert.equal(1200, first(column({ "1.200" }, ",", { decimal = "," })))
  end)

  it("is not settled by another column", function()
    local source = file "city;amount;rate\nBern;1.200;0.5\n"
    local cube = ledger.new()
    assert.error_matches(function() cube:load(source, { map = { amount = "amount * rate" } }) end, '"amount".*decimal')
    assert.equal("Bern=1.25", ledger.by_city(file "city;a;b\nBern;2,5;0.5\n", { map = { amount = "a * b" } }))
  end)

  it("is never read row by row, even with rejects", function()
    local cells, options = { "1.5", "2", "2,5" }, { rejects = files.path() }
    assert.error_matches(
      function() ledger.by_city(column(cells, ";"), options) end,
      ':4: .*"2,5".*"1.5" on line 2.*decimal'
    )
    assert.equal("c1=1.5 c2=2", ledger.by_city(column(cells, ";", { decimal = "." }), options))
  end)

  it("keeps the bad rows that it met while it was in doubt, and no others", function()
    local ws, rejects, lines = cuboid.open(nil, SMALL_WINDOWS), files.path(), {}
    ws:dimension("city", { members = { "1200", "5" } })
    local cube = ws:cube("c", { dimensions = "city", measures = "amount" })
    local source = file("code;amount\n1.200;1\nshort\n5;x\n" .. ("5;1\n"):rep(5000) .. "5,0;1\n")
    cube:load(source, { map = { city = "code + 0" }, rejects = rejects })
    for row in cuboid.rows(rejects) do
      table.insert(lines, row.line)
    end
    assert.same({ "3", "4" }, lines)
    assert.equal("1200=1 5=5001", ledger.show(cube, "city"))
  end)

  it(
    "does not turn a Lua number into thousands",
    function()
      ledger.refuses(nil, { { city = "a", amount = 1.234 }, { city = "b", amount = "7,25" } }, "rows:2:", "1.234")
    end
  )
end)

describe("a column of dates", function()
  after_each(files.remove_all)

  local DATED = { dimensions = "date" }

  local function column(cells, options)
    return file('date,amount\n"' .. table.concat(cells, '",1\n"') .. '",1\n', options)
  end

  local function shown(source, level, shape)
    local cube = ledger.new(shape or DATED)
    cube:load(source)
    return ledger.show(cube, "date." .. level)
  end

  for level, spellings in pairs {
    day = {
      key = "2024-01-31",
      "2024-01-31T09:30:00Z",
      "20240131",
      "2024.1.31",
      "31.01.2024",
      "31. 1. 2024",
      "31/1/2024 09:30",
      "1/31/2024 9:30:00 PM",
      "01-31-2024",
      "31/01/24",
      "24-01-31",
      "31 Jan 2024",
      "31-JAN-24",
      "31JAN2024",
      "January 31st, 2024",
      "Wednesday, Jan. 31, 2024",
      "2024-Jan-31",
      "45322",
      "45322,75",
    },
    month = {
      key = "2024-09",
      "Sep 2024",
      "Sept-24",
      "september '24",
      "2024-9",
      "2024/09",
      "9/2024",
      "09.2024",
      "202409",
      "2024M09",
    },
    quarter = { key = "2024-Q3", "Q3 2024", "2024Q3", "2024 q3", "Q3-24", "3Q24", "Qtr 3, 2024", "3rd quarter 2024" },
  } do
    for _, cell in ipairs(spellings) do
      it("may hold " .. cell, function() assert.equal(spellings.key .. "=1", shown(column { cell }, level)) end)
    end
  end

  it("keeps the hour", function()
    local hourly = { dimensions = "date", calendar = { from = "2024-01-31", to = "2024-01-31", grain = "hour" } }
    local source =
      column { "1/31/2024 12:05 AM", "45322.333333333", "1/31/2024 12:05 pm", "31 Jan 2024, 9:00\u{202F}PM" }
    assert.equal("2024-01-31T00=1 2024-01-31T08=1 2024-01-31T12=1 2024-01-31T21=1", shown(source, "hour", hourly))
  end)

  it("makes a bad row of what is no date", function()
    for _, cell in ipairs {
      "31/02/2024",
      "13/13/2024",
      "5 Foo 2024",
      "31-Jan",
      "Jan 5",
      "Q5 2024",
      "2024.1",
      "1/31/2024 13:00 PM",
    } do
      ledger.refuses(DATED, column { cell }, ":2:", cell)
    end
    ledger.refuses(DATED, column { "31/01/2019" }, "outside the calendar")
  end)

  it("takes a year of two digits only if the calendar has one such year", function()
    local function spanning(from, to)
      return { dimensions = "date", calendar = { from = from, to = to, grain = "month" } }
    end
    assert.equal(
      "1999=1 2001=1",
      shown(column { "31/01/99", "31/01/01" }, "year", spanning("1990-01-01", "2030-12-31"))
    )
    ledger.refuses(DATED, column { "31/01/99" }, "two digits")
    ledger.refuses(spanning("1900-01-01", "2030-12-31"), column { "31/01/24" }, "two digits")
  end)

  it("has its order settled by its last cell, however far away", function()
    local months_by_last = { ["13/12/2024"] = "2024-02=4999 2024-12=1", ["12/13/2024"] = "2024-01=4999 2024-12=1" }
    for last, expected in pairs(months_by_last) do
      local cells = {}
      for i = 1, 5000 do
        cells[i] = i == 5000 and last or "01/02/2024"
      end
      assert.equal(expected, shown(column(cells), "month", { dimensions = "date", setup = SMALL_WINDOWS }))
    end
  end)

  it("is refused if no order fits all its cells, or several do", function()
    ledger.refuses(DATED, column { "01/01/2024", "01/02/2024" }, ":3:", "01/02/2024", "dates")
    ledger.refuses(DATED, column { "13/01/2024", "01/13/2024" }, ":3:", "line 2", "dates")
    ledger.refuses(DATED, column { "25-01-24" }, "dates")
    ledger.refuses(DATED, column({ "13/01/2024" }, { dates = "mdy" }), ":2:", "dates")
    assert.equal("2024-01-02=1", shown(column({ "01/02/2024" }, { dates = "mdy" }), "day"))
    assert.equal("2025-01-24=1", shown(column({ "25/01/24" }, { dates = "ymd" }), "day"))
  end)

  it("may be the time column of a dimension", function()
    local text, ws = "id,day,amount\nb,01/03/2024,1\na,13/02/2024,2\n", cuboid.open()
    local sourced = ws:dimension("s", { source = file(text), levels = "id", time = "day" })
    assert.equal("2024-03-01", sourced:member("b").start_date)
    local grown = ws:dimension("g", { levels = "id", time = "day" })
    ws:cube("c", { dimensions = "g", measures = "amount" }):load(file(text))
    assert.equal("2024-03-01", grown:member("b").start_date)
    local doubtful = { source = file "id,day\nb,01/03/2024\n", levels = "id", time = "day" }
    assert.error_matches(function() ws:dimension("d", doubtful) end, ":2: .*dates")
    doubtful.source =
      { file("id,day\na,01/02/2024\n", { dates = "dmy" }), file("id,day\nb,01/03/2024\n", { dates = "mdy" }) }
    assert.error_matches(function() ws:dimension("d", doubtful) end, "one at a time")
  end)

  it("does not take an unknown key of a time table for a serial", function()
    local ws = cuboid.open()
    ws:dimension("date", { source = { { id = 1, day = "2024-01-31" } }, levels = "id", time = "day" })
    local cube = ws:cube("c", { dimensions = "date", measures = "amount" })
    assert.error_matches(function() cube:load(column { "45322" }) end, "no member")
    assert.equal(1, cube:load(column { "31 Jan 2024" }).loaded)
  end)
end)

describe("keys that differ only in letter case", function()
  after_each(files.remove_all)

  local TEXT = "city,amount\nZ\u{FC}rich,1\nZ\u{DC}RICH,2\n"

  it("are refused, merged or kept apart", function()
    ledger.refuses(nil, file(TEXT), ":3:", "Z\u{FC}rich", "merge", "keep")
    assert.equal("Z\u{FC}rich=3", ledger.by_city(file(TEXT), { case = "merge" }))
    assert.equal("Z\u{FC}rich=1 Z\u{DC}RICH=2", ledger.by_city(file(TEXT), { case = "keep" }))
  end)

  it("are held against the members of earlier loads", function()
    local cube = ledger.new()
    cube:load(file "city,amount\nBern,1\nab,1\nAB,1\n", { case = "keep" })
    local later = file "city,amount\nAB,1\nBERN,2\n"
    assert.error_matches(function() cube:load(later, { mode = "add" }) end, ':3: .*"BERN".*"Bern"')
    cube:load(later, { mode = "add", case = "merge" })
    assert.equal("Bern=3 ab=1 AB=2", ledger.show(cube, "city"))
  end)
end)

describe("keys in other scripts", function()
  after_each(files.remove_all)

  for script, forms in pairs {
    Cyrillic = { "\u{419}\u{43E}\u{448}", "\u{418}\u{306}\u{43E}\u{448}" },
    Greek = { "\u{391}\u{3B8}\u{3AE}", "\u{391}\u{3B8}\u{3B7}\u{301}" },
    Hangul = { "\u{BD80}\u{C0B0}", "\u{BD80}\u{C0AC}\u{11AB}" },
    Kana = { "\u{304E}\u{3075}", "\u{304D}\u{3099}\u{3075}\u{3000}" },
    Vietnamese = { "Hu\u{1EBF}", "Hu\u{EA}\u{301}" },
    ["Devanagari, where the tidy form is the longer"] = { "\u{915}\u{93C}", "\u{958}" },
  } do
    it("are one member however they are composed or quoted: " .. script, function()
      local text = ('city,amount\n%s,1\n"%s",2\n %s ,4\n"a ""b"", c",8\n'):format(forms[1], forms[2], forms[2])
      assert.equal(forms[1] .. '=7 a "b", c=8', ledger.by_city(file(text)))
    end)
  end
end)

describe("a column of timestamps", function()
  after_each(files.remove_all)

  local function loaded(last_cell)
    local lines = { "time,amount" }
    for row = 1, 2000 do
      lines[row + 1] = ("2024-01-%02d%s%02d:%02d:07,1"):format(
        row % 2 + 30,
        row % 3 == 0 and "T" or " ",
        row % 24,
        row % 60
      )
    end
    local ws = cuboid.open(nil, SMALL_WINDOWS)
    ws:calendar("time", { from = "2024-01-01", to = "2024-02-29" })
    local cube = ws:cube("visits", { dimensions = { "time" }, measures = "amount" })
    cube:load(file(table.concat(lines, "\n") .. "\n" .. last_cell .. ",5\n"))
    return cube
  end

  it("counts each row on its day", function()
    local cube = loaded "2024-01-31T23:59:59.5+01:00"
    assert.same(
      { 1000, 1005 },
      { cube:get("amount", { time = "2024-01-30" }), cube:get("amount", { time = "2024-01-31" }) }
    )
  end)

  it("refuses a bad time on a day that it knows, and quotes the whole cell", function()
    for _, bad in ipairs { "2024-01-31 25:00", "2024-01-31x" } do
      assert.error_matches(function() loaded(bad) end, ':2002: .*"' .. bad:gsub("%p", "%%%0") .. '"')
    end
    assert.error_matches(function() loaded "2024-03-01 10:00" end, ":2002: .*outside the calendar")
  end)
end)
