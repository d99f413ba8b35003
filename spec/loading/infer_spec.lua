local cuboid = require "cuboid"
local files = require "spec.fixtures.files"

local function infer(text, options)
  local source = cuboid.csv(files.holding(text), options)
  return cuboid.infer(source, { name = "facts" })
end

---Runs a script with nothing but what it should need, and with its rejects in a temporary file.
local function run(script, ...)
  local printed
  local environment = { require = require, assert = assert, print = function(line) printed = line end }
  script = script:gsub('rejects = "[%w_]+%.csv"', ("rejects = %q"):format(files.path()))
  local _, cube = assert(load(script, "=inferred", "t", environment))(...)
  return cube, printed
end

local function has(script, code) assert.matches(code, script:gsub("\n%-%- ", " "):gsub("%s+", " "), 1, true) end

local function orders()
  local lines = { "Order ID,Order Date,Year,Store ID,Store Name,City,Region,Format,Unit Price,Amount,Note" }
  for i = 0, 119 do
    local order, template = i // 2, "%d,2024-%02d-15,2024,%d,Shop %d,City %d,Region %d,Format %d,%d.5,%d,"
    local store = order % 8
    lines[i + 2] = template:format(order, order % 11 + 1, store, store, store // 2, store // 4, store % 3, i % 2, i)
  end
  return table.concat(lines, "\n")
end

describe("an inferred script", function()
  after_each(files.remove_all)

  it("has a calendar, hierarchies, labels, attributes and measures", function()
    local script = infer(orders())
    local cube = run(script)
    has(script, 'ws:calendar("order_date", { from = "2024-01-01", to = "2024-12-31" })')
    has(
      script,
      '{ "region", key = "Region" }, { "city", key = "City" }, { "store", key = "Store ID", label = "Store Name" }'
    )
    has(script, 'attributes = { { "format", from = "Format" } }')
    has(script, '"Note": no values')
    assert.same({ { amount = 7140, unit_price = 1, row_count = 120 } }, cube:query({}):records())
    assert.equal(16, cube:get("row_count", { store = "Shop 0" }))
    assert.equal(3, #cube:query { rows = "store.format" })
  end)

  it("labels a code by its name, keeps namesakes apart, and leaves out a code that things share", function()
    local lines = { "Agency Code,Agency Name,Bureau Code,Bureau Name,Amount" }
    for i = 0, 119 do
      local agency, bureau = i % 6, i // 6 % 2
      lines[i + 2] = ("%d,Agency %d,%d,Bureau %d-%d,%d"):format(agency, math.min(agency, 4), bureau, agency, bureau, i)
    end
    local script = infer(table.concat(lines, "\n"))
    has(script, '{ "agency", key = "Agency Code", label = "Agency Name" }, { "bureau", key = "Bureau Name" }')
    has(script, '"Bureau Code": one code stands for several of "Bureau Name"')
    assert.equal(6, #run(script):query { rows = "bureau.agency" })
  end)

  it("runs the query that it suggests", function()
    local script = cuboid.infer "examples/retail/sales.csv"
    local cube, grid = run((script:gsub("%-%- print", "print")))
    assert.equal("sales", cube.name)
    assert.equal(400, grid:records()[1].row_count)
  end)

  it("nests places by their names, keeping two of one name apart", function()
    local cube = run(infer "state,city,amount\nOR,Portland,1\nME,Portland,2\n")
    assert.equal(2, cube:get("amount", { city = cuboid.path("ME", "Portland") }))
  end)

  it("makes years a calendar, or with months a hierarchy in order", function()
    assert.equal(3, run(infer "year,amount\n2023,1\n2024,3\n"):get("amount", { year = 2024 }))
    local records = run(infer "year,month,amount\n2024,10,1\n2024,9,2\n2023,10,4\n"):query({ rows = "month" }):records()
    assert.same({ 4, 2, 1 }, { records[1].amount, records[2].amount, records[3].amount })
  end)

  it("leaves out what the calendar gives, and says so", function()
    local lines = { "date,month,amount" }
    for i = 1, 24 do
      lines[i + 1] = ("2024-0%d-01,%d,%d"):format(i % 4 + 1, i % 4 + 1, i * i)
    end
    has(infer(table.concat(lines, "\n")), '"month": follows from "date"')
  end)

  it("turns columns of years into rows, without their total", function()
    local script = infer 'city,2022,2023,2024,Total\nBern,"1,200",2,3,"1,205"\nChur,10,,"1,000,000","1,000,010"\n'
    assert.equal(1001215, run(script):get("amount", {}))
    has(script, '"Total": a total of other columns')
  end)

  it("sets bad rows aside, and says how many", function()
    local script = infer [[
date;city;amount
2024-01-05;Bern;1,5
2024-01-06;BERN;2,5
2024-01-07;Chur;12x
2024-01-07;Chur;3.25
2024-01-08;Chur;4
;Total;8
]]
    local cube, printed = run(script)
    assert.equal(8, cube:get("amount", { date = "2024-01" }))
    assert.matches("^3 of 6 rows were not loaded", printed)
    has(script, '"12x" (line 4)')
  end)

  it("guesses no date and no decimal mark", function()
    local script = infer "date,amount\n01/02/2024,1\n"
    has(script, 'pass dates = "dmy"')
    assert.equal(1, run(script):get("amount", { date = "01/02/2024" }))
    assert.equal(1, run(infer("date,amount\n01/02/2024,1\n", { dates = "dmy" })):get("amount", { date = "2024-02" }))
    assert.error_matches(function() infer "city;amount\nBern;1,200\n" end, 'pass decimal = "."', 1, true)
  end)

  it("is refused for a file with no rows or no header", function()
    assert.error_matches(function() infer "city,amount\n" end, "no good rows")
    assert.error_matches(function() infer "17,Bern\n18,Chur\n" end, "option columns")
  end)

  it("keeps rows with no date, columns of one name aside, and a table of only amounts", function()
    assert.equal(3, run(infer "date,amount\n2024-01-05,1\n,2\n"):get("amount", {}))
    has(infer "city,city,amount\na,b,1\n", '"city": several columns have this name')
    assert.equal(4, run(infer "amount,cost\n1,2\n3,4\n"):get("amount", {}))
  end)

  it("names the columns for which a cube has no room", function()
    local header, cells = {}, {}
    for i = 1, 1400 do
      header[i], cells[i] = "c" .. i, i <= 300 and "k" or "1.5"
    end
    local script = infer(table.concat(header, ",") .. "\n" .. table.concat(cells, ","))
    assert.equal(1.5, run(script):get("c1299", {}))
    has(script, '"c65": a cube can have no more dimensions')
    has(script, '"c300": a cube can have no more dimensions')
    has(script, '"c1300": a cube can have no more measures')
  end)

  it("keeps names and paths as text", function()
    local names =
      { '"] error() --', "a\nerror()", "]]\\", "\27[2J\226\128\174", "end", "a.b", "A B", "a_b", "%d", "größe" }
    local header, cells = {}, {}
    for i, name in ipairs(names) do
      header[i], cells[i] = '"' .. name:gsub('"', '""') .. '"', i % 2 == 0 and "k" or "1.5"
    end
    local path = files.path() .. '"\n error() \255.csv'
    finally(function() os.remove(path) end)
    assert(os.rename(files.holding(table.concat(header, ",") .. "\n" .. table.concat(cells, ",")), path))
    local script = cuboid.infer(path)
    assert.is_nil(script:find "[\0-\9\11-\31\255]" or script:find "\226\128\174")
    assert.equal(1.5, run(script):get("error", {}))
  end)

  it("opens a sheet, several files or rows again", function()
    local sheet = cuboid.xlsx("spec/fixtures/workbooks/forms.xlsx", { sheet = "Years" })
    assert.equal(33, run(cuboid.infer(cuboid.profile(sheet))):get("amount", { year = 2024 }))
    local both = {
      files.holding "city,amount\nBern,1\n",
      cuboid.csv(files.holding "Chur;2\n", { columns = { "city", "amount" } }),
    }
    assert.equal(3, run(cuboid.infer(both)):get("amount", {}))
    local rows = { { city = "Bern", amount = 5 } }
    assert.equal(5, run(cuboid.infer(rows), rows):get("amount", {}))
  end)

  it("loads every row of random tables, and places or mentions every column", function()
    local names =
      { "id", "shop_id", "shop", "name", "city", "state", "year", "month", "date", "ship date", "x", "Price" }
    local forms = {
      function(n) return n end,
      function(n) return "v" .. n end,
      function(n) return n == 0 and "" or "w" .. n end,
      function(n) return n == 1 and "" or n + 2000 end,
      function(n) return ("%d-01-%02d"):format(2000 + n // 28, n % 28 + 1) end,
      function(n) return n + 0.5 end,
    }
    for seed = 1, 300 do
      math.randomseed(seed)
      local header, columns, rows = { "amount" }, {}, math.random(60)
      for _, name in ipairs(names) do
        if math.random(2) == 1 then
          table.insert(header, name)
          local shape = { form = forms[math.random(#forms)], base = math.random(3) }
          shape.step, shape.values = 1 << math.random(0, 2), 1 << math.random(0, 6)
          table.insert(columns, shape)
        end
      end
      local lines = { table.concat(header, ",") }
      for row = 1, rows do
        local bases, cells = { row, math.random(0, 15), math.random(0, 5) }, { row }
        for i, shape in ipairs(columns) do
          cells[i + 1] = shape.form(bases[shape.base] // shape.step % shape.values)
        end
        lines[row + 1] = table.concat(cells, ",")
      end
      local script = infer(table.concat(lines, "\n"), { totals = false })
      local ok, cube = pcall(run, script)
      assert.is_true(ok, ("seed %d: %s\n%s"):format(seed, cube, script))
      assert.equal(rows * (rows + 1) // 2, cube:get("amount", {}), "seed " .. seed)
      for _, name in ipairs(header) do
        assert.matches('"' .. name .. '"', script, 1, true)
      end
    end
  end)
end)
