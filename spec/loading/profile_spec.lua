local core = require "cuboid.core"
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local profiles = require "cuboid.profile"

-- With these, a census lists about 2,500 texts in all, and 8,192 codes are kept.
local TINY = { block_rows = 1, threads = 2 }

local function profile(text, options) return cuboid.profile(cuboid.csv(files.holding(text), options)) end

---The profile of one column.
local function column(name, ...)
  return profile(name .. "\tother\n" .. table.concat({ ... }, "\tx\n") .. "\tx\n").column[name]
end

local function generated(header, rows, line)
  local lines = { header }
  for i = 1, rows do
    lines[i + 1] = table.concat({ line(i) }, ",")
  end
  return table.concat(lines, "\n") .. "\n"
end

local function fields(from, ...)
  local values = {}
  for i, name in ipairs { ... } do
    values[i] = from[name]
  end
  return values
end

describe("a profile", function()
  after_each(files.remove_all)

  it("counts each column's empties, zeros and values, and finds its range", function()
    local amount = column("amount", "$1,200.50", "(7.25)", "", "0", "n/a", "0")
    assert.same({ "decimal", "measure", 2, 2, 3 }, fields(amount, "type", "role", "empties", "zeros", "distinct"))
    assert.same({ -7.25, 1200.5, 298.3125 }, fields(amount, "min", "max", "mean"))
    local city = column("city", "Bern", "", "None", "Bern")
    assert.same({ "text", 1, 2, { "Bern", "None" } }, fields(city, "type", "empties", "distinct", "examples"))
    assert.same({ "empty", "none", 2, 0 }, fields(column("note", "", ""), "type", "role", "empties", "distinct"))
  end)

  it("reads numbers and dates as a load does, by the whole column", function()
    assert.same({ 7.25, 1200 }, fields(column("amount", "1.200", "7,25"), "min", "max"))
    assert.same({ 1.2, 7.25 }, fields(column("amount", "1.200", "7.25"), "min", "max"))
    assert.same({ "2024-01-17", "2024-02-01" }, fields(column("when", "01/02/2024", "17/01/2024"), "min", "max"))
    assert.same({ "2024-01-02", "2024-01-17" }, fields(column("when", "1/2/24", "1/17/24 9:30 PM"), "min", "max"))
    assert.same({ "2023-12", "month" }, fields(column("when", "Jan 2024", "Dec 2023"), "min", "grain"))
    assert.same({ "2024-Q2", "quarter" }, fields(column("when", "Q1 2024", "Q2 2024"), "max", "grain"))
  end)

  it("takes numbers for dates only by their form or their name", function()
    assert.equal("date", column("shipped", "20240131", "20240201").type)
    assert.equal("2024-01-31", column("Order Date", "45322", "45323").min)
    assert.equal("2024-01", column("month", "202401", "202402").min)
    assert.equal("integer", column("visitors", "45322", "45323").type)
    assert.equal("integer", column("revenue", "20240131", "20240201").type)
  end)

  it("names the option that settles an ambiguous column", function()
    local text = "date;amount\n01/02/2024;1,200\n"
    assert.same({ option = "dates", value = "01/02/2024", line = 2 }, profile(text).column.date.ambiguous)
    assert.same({ option = "decimal", value = "1,200", line = 2 }, profile(text).column.amount.ambiguous)
    local settled = profile(text, { dates = "mdy", decimal = "," }).column
    assert.same({ "2024-01-02", 1.2 }, { settled.date.min, settled.amount.min })
    assert.is_nil(settled.date.ambiguous or settled.amount.ambiguous)
  end)

  it("tells ids, years and periods from measures", function()
    for name, role in pairs {
      store_id = "id",
      CustomerID = "id",
      lo_custkey = "id",
      ["Order #"] = "id",
      ["Invoice No."] = "id",
      zip = "id",
      store = "id",
      Month = "period",
      fiscal_year = "period",
      paid = "measure",
      ["Number of stores"] = "measure",
      sales_last_year = "measure",
      visitors = "measure",
    } do
      assert.equal(role, column(name, 3, 11, 3, 7).role, name)
    end
    assert.equal("year", column("built", 1987, 2003).role)
    assert.equal("measure", column("amount", 1987, 2003).role)
    assert.equal("id", column("area", "007", "120").role)
    local unnamed = profile(generated("a,b,c,name", 40, function(i) return 500 + i, i % 4, i * i, "x" .. i % 4 end))
    assert.same({ "id", "id", "measure" }, { unnamed.column.a.role, unnamed.column.b.role, unnamed.column.c.role })
  end)

  it("finds the one value that is 1,000 times too large, and none in a long tail", function()
    local function outliers(amount) return profile(generated("amount", 500, amount)).column.amount.outliers end
    local found = outliers(function(i) return i == 77 and -120000 or 100 + i % 21 end)
    assert.same({ { value = -120000, line = 78, count = 1, times = 1000 } }, found)
    assert.same({}, outliers(function(i) return 1000000 // i end))
  end)

  it("cites cells of another type, and keys that differ only in case", function()
    local misfits = column("amount", 1, 2, "12x", 3, "#DIV/0!").misfits
    assert.same({ count = 2, { value = "12x", line = 4 }, { value = "#DIV/0!", line = 6 } }, misfits)
    assert.same({ count = 1, { value = "ZÜRICH", line = 3 } }, column("city", "Zürich", "ZÜRICH").variants)
  end)

  it("leaves out totals and malformed rows, and says so", function()
    local text = "city,amount\nBern,1\nChur,2\nSion,3,4\nTotal,3000\n"
    local found = profile(text)
    assert.same({ 2, 2, 4, 2 }, { found.rows, found.bad_rows.count, found.bad_rows.line, found.column.amount.max })
    assert.equal(3, profile(text, { totals = false }).rows)
  end)

  it("notices a first line that is data", function()
    assert.equal("17", profile("17,Bern\n18,Chur\n").headless)
    assert.is_nil(profile("17,Bern\n18,Chur\n", { columns = { "17", "city" } }).headless)
    assert.is_nil(profile("city,2023,1,2,3,4\nBern,9,5,6,7,8\n").headless)
  end)

  it("finds which columns determine which, from every row", function()
    local function shops(last_region)
      return profile(
        generated(
          "row,shop,region,kind",
          400,
          function(i) return i, "s" .. i % 20, i == 400 and last_region or "r" .. i % 4, "k" .. i % 3 end
        )
      ).column
    end
    assert.same(
      { { "region" }, {}, {} },
      { shops().shop.determines, shops().region.determines, shops().row.determines }
    )
    assert.same({ {}, { "region" } }, fields(shops("r1").shop, "determines", "nearly_determines"))
    assert.same({}, profile("shop,region\na,x\na,x\nb,y\n").column.shop.determines)
  end)

  it("measures density over the columns that place a row", function()
    local found = profile(
      generated("shop,region,item,amount", 60, function(i) return "s" .. i % 6, "r" .. i % 2, "i" .. i % 4, i end)
    )
    local expected = { columns = { "shop", "item" }, possible = 24, filled = 12, share = 0.5, estimated = false }
    assert.same(expected, found.density)
  end)

  it("estimates what outgrows its memory, and stays exact in the rest", function()
    local path = files.holding(
      generated(
        "amount,shop,region,item",
        30000,
        function(i) return i == 20000 and 90000000 or i, "s" .. i % 20, "r" .. i % 4, "i" .. i % 7 end
      )
    )
    local exact, bounded = cuboid.profile(path), profiles.profile(path, TINY)
    assert.same({ 30000, false }, fields(exact.column.amount, "distinct", "estimated"))
    assert.is_true(bounded.column.amount.estimated and bounded.density.estimated)
    assert.near(30000, bounded.column.amount.distinct, 1500)
    assert.is_nil(bounded.column.amount.determines)
    local measured = { "min", "max", "mean", "outliers" }
    assert.same(
      fields(exact.column.amount, table.unpack(measured)),
      fields(bounded.column.amount, table.unpack(measured))
    )
    assert.same(exact.column.shop, bounded.column.shop)
  end)

  it("takes row tables, iterators and workbooks", function()
    local rows = { { city = "Bern", amount = 1.5 }, { city = "Chur" } }
    for _, source in ipairs { rows, (cuboid.rows(rows)) } do
      assert.same({ "amount", 1, 1.5 }, fields(cuboid.profile(source).columns[1], "name", "empties", "max"))
    end
    assert.equal("2024-02-29", cuboid.profile("spec/fixtures/workbooks/sales.xlsx").column.date.max)
    assert.matches("0 rows, 0 columns", tostring(cuboid.profile {}))
  end)

  it("prints no control character of the source", function()
    local report = tostring(profile('"a\27[31m",amount\n"b\27[2J\nc",x\27\nd,1\ne,2\n'))
    assert.matches("no number in 1 cell", report)
    assert.is_nil(report:find "[\0-\9\11-\31]")
  end)

  it("is made or refused whichever allocation fails", function()
    local path = files.holding(generated("shop,item,amount", 30, function(i) return "s" .. i % 5, "i" .. i % 3, i end))
    local expected = tostring(cuboid.profile(path))
    for n = 1, math.huge do
      core.fail_allocation(n)
      local ok, result = pcall(cuboid.profile, path)
      local unused = core.fail_allocation(0)
      if ok then assert.equal(expected, tostring(result)) end
      if not ok then assert.matches("not enough memory", result) end
      if unused > 0 then break end
    end
  end)
end)
