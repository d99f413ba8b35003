-- Writes random tables in random dialects, and reads them back.
local cuboid = require "cuboid"
local files = require "spec.fixtures.files"
local ledger = require "spec.fixtures.ledger"

local ROWS = 1500
local PIECES = { "a", "bc", "17", "\u{E9}", '"', ",", ";", "\t", "|", "\n", "\r\n", "\r", " ", ("x"):rep(70) }
local MONTHS = { "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" }

local function pick(list) return list[math.random(#list)] end
local function one_in(count) return math.random(count) == 1 end

local function random_key()
  local parts = {}
  for i = 1, math.random(one_in(100) and 300 or 3) do
    parts[i] = pick(PIECES)
  end
  return "<" .. table.concat(parts) .. ">"
end

---The rows before a random one fit either decimal mark and either order of dates, so the reader has to wait.
local function random_rows()
  local rows, telling = {}, pick { 1, math.random(ROWS), ROWS }
  for i = 1, ROWS do
    local tells = i == telling or i > telling and one_in(2)
    rows[i] = {
      city = i // 300 % 2 == 0 and random_key() or "k" .. math.random(50),
      month = math.random(12),
      day = tells and math.random(13, 28) or math.random(12),
      cents = pick { 1, -1 } * (tells and math.random(10 ^ 8 // 1) * 10 + 1 or math.random(999999) * 100),
    }
  end
  return rows
end

local DATES = {
  function(row) return ("2024-%02d-%02d"):format(row.month, row.day) end,
  function(row) return ("%02d.%02d.2024"):format(row.day, row.month) end,
  function(row) return ("%d/%d/2024 9:30 PM"):format(row.month, row.day) end,
  function(row) return ("%d/%02d/24"):format(row.day, row.month) end,
  function(row) return ("%s %d, 2024"):format(MONTHS[row.month], row.day) end,
}

local function random_dialect()
  local decimal = pick { ".", "," }
  return {
    separator = pick { ",", ";", "\t", "|" },
    line_end = pick { "\n", "\r\n", "\r" },
    quotes_all = one_in(3),
    padding = pick { "", "", " " },
    trailing = one_in(4),
    columns = pick { { "date", "city", "amount" }, { "amount", "note", "city", "date" } },
    date = pick(DATES),
    decimal = decimal,
    grouping = pick { "", "\u{A0}", decimal == "." and "," or ".", decimal == "." and "," or "." },
    currency = pick { "%s", "$%s", "%s \u{20AC}" },
    negative = pick { "-%s", "(%s)", "%s-" },
  }
end

local function amount_text(dialect, cents)
  local digits, fraction = tostring(math.abs(cents) // 100), math.abs(cents) % 100
  local text = digits:sub(-3)
  for last = #digits - 3, 1, -3 do
    text = digits:sub(math.max(1, last - 2), last) .. dialect.grouping .. text
  end
  text = dialect.currency:format(fraction == 0 and text or ("%s%s%02d"):format(text, dialect.decimal, fraction))
  return cents < 0 and dialect.negative:format(text) or text
end

local function line_of(dialect, fields)
  local cells = {}
  for i, column in ipairs(dialect.columns) do
    local cell = fields[column] or ""
    if dialect.quotes_all or cell:find('["\r\n' .. dialect.separator .. "]") then
      cell = '"' .. cell:gsub('"', '""') .. '"'
    end
    cells[i] = dialect.padding .. cell
  end
  return table.concat(cells, dialect.separator)
end

local function written(dialect, rows)
  local lines = pick { {}, { "Sales export", "" }, { "sep=" .. dialect.separator } }
  table.insert(lines, line_of(dialect, { date = "Date", city = "CITY", amount = "amount", note = "note" }))
  for _, row in ipairs(rows) do
    local fields = { date = dialect.date(row), city = row.city, amount = amount_text(dialect, row.cents) }
    fields.note = one_in(5) and random_key() or nil
    table.insert(lines, line_of(dialect, fields) .. (dialect.trailing and dialect.separator or ""))
    if one_in(200) then table.insert(lines, dialect.separator:rep(math.random(0, 4))) end
  end
  return pick { "", "\u{FEFF}" } .. table.concat(lines, dialect.line_end) .. pick { "", dialect.line_end }
end

describe("a random table", function()
  after_each(files.remove_all)

  for seed = 1, tonumber(os.getenv "DIALECTS") or 40 do
    it(("reads back from a random dialect, seed %d"):format(seed), function()
      math.randomseed(seed)
      local rows, clean = random_rows(), {}
      local path = files.holding(written(random_dialect(), rows))
      local setup = { simd = one_in(2), threads = pick { 1, 3 }, block_rows = pick { 1, 4, 1024 } }
      local cities, read_cities = {}, {}
      for i, row in ipairs(rows) do
        clean[i], cities[i] = { date = DATES[1](row), city = row.city, amount = row.cents / 100 }, row.city
      end
      local function loaded(source)
        local cube = ledger.new { dimensions = { "date", "city" }, setup = setup }
        assert.equal(ROWS, cube:load(source).loaded)
        return ledger.show(cube, "date.day", "city")
      end
      assert.equal(loaded(clean), loaded(path))
      for row in cuboid.rows(path) do
        table.insert(read_cities, row.CITY)
      end
      assert.same(cities, read_cities)
    end)
  end
end)
