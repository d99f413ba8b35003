local core = require "cuboid.core"
local cuboid = require "cuboid"
local formula = require "cuboid.formula"

local EMPTY = "empty"

local function name(text) return { op = "name", name = text } end

local function spelled(tree)
  if #tree == 0 then return tree.name or tree.text or tree.op end
  local parts = { tree.name or tree.op }
  for _, operand in ipairs(tree) do
    parts[#parts + 1] = spelled(operand)
  end
  return "(" .. table.concat(parts, " ") .. ")"
end

local function refusal(text)
  local ok, message = pcall(formula.compile, core.engine {}, text, "the formula")
  assert.is_false(ok, text)
  return message
end

---The formula's value for each row, loaded as a measure.
local function cube_of(text, rows)
  local ws, source = cuboid.open(), {}
  for i, row in ipairs(rows) do
    source[i] = { row = i, a = row[1] or "", b = row[2] or "" }
  end
  ws:dimension("row", {})
  local cube = ws:cube("results", { dimensions = "row", measures = { "v", { "n", aggregate = "count" } } })
  cube:load(source, { map = { v = text } })
  return cube
end

local function values(text, rows)
  local results = {}
  for i, record in ipairs(cube_of(text, rows):query({ rows = "row" }):records()) do
    results[i] = record.v or EMPTY
  end
  return results
end

local function digits(text, a, b)
  local grid = cube_of(text, { { a, b } }):query { measures = "v" }
  return grid:csv():match "\n(.*)\n"
end

local function member(text, row)
  local ws = cuboid.open()
  local keys = ws:dimension("key", {})
  ws:cube("c", { dimensions = "key", measures = "v" }):load({ row }, { map = { key = text, v = "1" } })
  return keys:members()[1].key
end

describe("a formula's syntax", function()
  it("gives a tree of plain data", function()
    local tree = formula.parse('if [Unit Price] then sum(-x, 12.5) else "a\\"b"', "f")
    local call = { op = "call", name = "sum", { op = "neg", name "x" }, { op = "number", text = "12.5" } }
    call.source = "sum(-x, 12.5)"
    assert.same({ op = "if", name "Unit Price", call, { op = "text", text = 'a"b' } }, tree)
  end)

  for text, tree in pairs {
    ["a - b - c * d"] = "(- (- a b) (* c d))",
    ["-a ^ -b ^ c"] = "(neg (^ a (neg (^ b c))))",
    ["not a == b or c and d"] = "(or (== (not a) b) (and c d))",
    ["a .. b + 1 < c"] = "(< (.. a (+ b 1)) c)",
    ["if a then 1 elseif b then 2 end * 3"] = "(* (if a 1 (if b 2 nil)) 3)",
    ["order // größe % .5e1"] = "(% (// order größe) .5e1)",
  } do
    it("reads " .. text, function() assert.equal(tree, spelled(formula.parse(text, "f"))) end)
  end

  for text, words in pairs {
    ["a +"] = 'column 4 of "a +": expected a value, found the end',
    ["größe * * 2"] = "column 9",
    ["a +\n  )"] = "line 2, column 3",
    ["Unit Price"] = "a name with spaces needs [brackets]",
    ["a = 1"] = 'write "=="',
    ["a != 1"] = 'write "~="',
    ["'open"] = "no closing quote",
    ["12abc"] = "malformed",
    ["1 < a < 3"] = "do not chain",
    ["flor(a)"] = 'did you mean "floor"?',
    ["abs(a, b)"] = "abs takes 1 argument, not 2",
    ['"a" * 2'] = "calculates with text",
    ['"1" == 1'] = "compares text with a number",
    ["1e999"] = "not a number that can be held",
  } do
    it(("refuses %q"):format(text), function() assert.matches(words, refusal(text), 1, true) end)
  end

  it("counts nesting, and not the length of a chain", function()
    assert.matches("nests more than 100", refusal(("("):rep(60000)))
    assert.matches("nests more than 100", refusal(("- "):rep(30000) .. "a"))
    assert.same({ 20001 }, values(("a+"):rep(20000) .. "a", { { 1 } }))
    assert.same({ 7 }, values("if b then 1" .. (" elseif b then 1"):rep(1000) .. " else a", { { 7 } }))
  end)

  it("lists each input once, for a tree made by hand too", function()
    local tree = { op = "/", { op = "+", name "y", name "x" }, name "y" }
    assert.same({ "y", "x" }, formula.compile(core.engine {}, tree, "f"):inputs())
  end)
end)

describe("a formula's value", function()
  local ROWS = { { 7, 2 }, { -7.5, 2 }, { nil, 2 }, { 3, nil }, { 0, 0 }, {} }
  for text, expected in pairs {
    ["a + b"] = { 9, -5.5, 2, 3, 0, EMPTY },
    ["a - b"] = { 5, -9.5, -2, 3, 0, EMPTY },
    ["a * b"] = { 14, -15, EMPTY, EMPTY, 0, EMPTY },
    ["a / b"] = { 3.5, -3.75, EMPTY, EMPTY, EMPTY, EMPTY },
    ["a // b"] = { 3, -4, EMPTY, EMPTY, EMPTY, EMPTY },
    ["a % b"] = { 1, 0.5, EMPTY, EMPTY, EMPTY, EMPTY },
    ["a ^ b"] = { 49, 56.25, EMPTY, EMPTY, 1, EMPTY },
    ["a ~= b"] = { 1, 1, 0, 0, 0, 0 },
    ["a or b"] = { 7, -7.5, 2, 3, 0, EMPTY },
    ["a and b"] = { 2, 2, EMPTY, EMPTY, 0, EMPTY },
    ["a > 5 and b"] = { 2, 0, 0, 0, 0, 0 },
    ["a > 0 and a or 9"] = { 7, 9, 9, 3, 9, 9 },
    ["not a"] = { 0, 0, 1, 0, 0, 1 },
    ["if a < 0 then b elseif a then 10"] = { 10, 2, EMPTY, 10, 10, EMPTY },
    ["min(a, b, 2.5)"] = { 2, -7.5, 2, 2.5, 0, 2.5 },
    ["max(a, b)"] = { 7, 2, 2, 3, 0, EMPTY },
    ["abs(a) + floor(a) * 100"] = { 707, -792.5, EMPTY, 303, 0, EMPTY },
    ["ceil(a)"] = { 7, -7, EMPTY, 3, 0, EMPTY },
    ["round(a)"] = { 7, -8, EMPTY, 3, 0, EMPTY },
    ["round(a / 9, 2) + round(a, -1)"] = { 10.78, -10.83, EMPTY, 0.33, 0, EMPTY },
    ["sqrt(a - 3)"] = { 2, EMPTY, EMPTY, 0, EMPTY, EMPTY },
    ["log(exp(a * 0)) + log(0)"] = { 0, 0, EMPTY, 0, 0, EMPTY },
  } do
    it("of " .. text .. " follows the rules for empty", function() assert.same(expected, values(text, ROWS)) end)
  end

  it("is exact past 64 bits, and a double past 37 digits", function()
    assert.equal("0.3", digits("a + b", "0.1", "0.2"))
    assert.equal("1.21", digits("a ^ b", "1.1", "2"))
    assert.equal("1234567890123456.78", digits("a / 100", "123456789012345678", "0"))
    assert.equal("999999999999999998000000000000000001", digits("a * b", ("9"):rep(18), ("9"):rep(18)))
    assert.equal("1e+54", digits("a * b * b", "1e18", "1e18"))
  end)

  it("is exact in every operation on 128 bits", function()
    local a, b = "12345678901234567890.25", "0.5"
    assert.equal("12345678901234567890.75", digits("a + b", a, b))
    assert.equal("-6172839450617283944.625", digits("b - a * b", a, b))
    assert.equal("12345678901234567890.3", digits("round(max(a, b), 1)", a, b))
    assert.equal("24691357802469135780", digits("if a + b > a then a // b", a, b))
    assert.equal("24691357802469135780.5", digits("a / b", a, b))
  end)

  it("is the nearest double where a product has too many places", function()
    assert.same({ 0.121932631137021071359549253925 }, values("a * b", { { "0.123456789012345", "0.987654321098765" } }))
    assert.same({ 3e-36 }, values("a * b", { { "1e-18", "3e-18" } }))
  end)

  it("rounds and compares a decimal among doubles as a decimal", function()
    assert.same({ 1.01, 0, -2.68 }, values("round(a, 2)", { { 1.005 }, { "1e-30" }, { -2.675 } }))
    assert.same({ 1, 0 }, values("a + b == 0.3", { { 0.1, 0.2 }, { 1e-30, 1 } }))
  end)

  for _, text in ipairs {
    "a * a + b",
    "a * 1e108 + a * 1e108",
    "a / 1e-200",
    "a // 1e-200",
    "b ^ 1000",
    "exp(a)",
    "1 / (a * a)",
    "round(a * 1.7e108, -308)",
    "if a * a > 0 then 1",
    "a * a or b",
    "b and a * a",
    "min(a * a, b)",
  } do
    it("overflows in " .. text, function()
      assert.error_matches(function() values(text, { { 1, 1 }, { 1e200, 3 } }) end, "beyond 1e308")
    end)
  end

  it("does not overflow where it is undefined, or in a branch that is not taken", function()
    assert.same({ 1, 1 }, values("1 + a / 0 + 0 ^ -b + log(0) + (-a) ^ 0.5", { { 2, 1 }, { 1e200, 3 } }))
    for _, text in ipairs { "if a < 9 then a * a else b", "if a > 9 then b else a * a", "a > 9 and b or a * a" } do
      assert.same({ 4, 3 }, values(text, { { 2, 1 }, { 1e200, 3 } }))
    end
  end)

  it("does not depend on the other rows of its batch", function()
    assert.same({ 29, 33 }, values("floor(a / b * 100)", { { 29, 100 }, { 1, 3 } }))
    assert.same({ 1, 0 }, values("a / b * 3 == 0.3", { { 1, 10 }, { 1, 3 } }))
  end)

  it(
    "compares two columns as numbers where both are, else as text",
    function()
      assert.same({ 1, 0, 1, 0 }, values("a < b", { { "9", "10" }, { "9x", "10" }, { "ant", "bee" }, { nil, "bee" } }))
    end
  )

  it(
    "takes any cell that is not blank as true",
    function() assert.same({ 1, 2, 1 }, values("if a then 1 else 2", { { "yes" }, {}, { "0" } })) end
  )

  it("can name a member", function()
    local row = { year = "2024", month = "01", blank = "" }
    assert.equal("Actual", member('"Actual"', row))
    assert.equal("2024-01", member('year .. "-" .. blank .. month', row))
    assert.equal("01", member("blank or month", row))
    assert.equal("Q1", member('"Q" .. (month + 2) // 3', row))
    assert.equal("late", member('if year > 2020 then "late" else "early"', row))
    assert.equal("false", member('month == "1"', row))
  end)

  it("is the same over many batches and threads", function()
    local rows, expected = {}, 0
    for i = 1, 70000 do
      rows[i] = { i, i % 7 }
      expected = expected + (i * (i % 7) % 5 == 1 and 1 or 0)
    end
    assert.equal(expected, #cube_of("a * b", rows):query { rows = "row", having = "v % 5 == 1" })
  end)
end)
