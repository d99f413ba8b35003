---`cuboid.sensitivity`: a cell's value for each setting of one or two inputs.
local check = require "cuboid.schema.check"
local cuboid = require "cuboid"
local experiment = require "cuboid.stdlib.experiment"
local numbers = require "cuboid.schema.numbers"

local M = {}

local OPTIONS = { cube = "any", measure = "string", where = "table", rows = "table", columns = "table" }
local SIDE = { scale = "table", set = "table", values = "table", name = "string" }

---@class cuboid.SensitivitySide
---@field input cuboid.Varied
---@field name string
---@field values number[]
---@field keys string[]

---@param options any
---@param output cuboid.Cell
---@param owner string
---@return cuboid.SensitivitySide
local function side_of(options, output, owner)
  options = check.options(options, SIDE, owner)
  local input = experiment.input(options, output, owner)
  local values, keys, seen = numbers.list(options.values, '"values" in ' .. owner), {}, {}
  for i, value in ipairs(values) do
    keys[i] = ("%.14g"):format(value)
    if seen[keys[i]] then check.fail("%s lists the value %s twice; remove one", owner, keys[i]) end
    seen[keys[i]] = true
  end
  local name = options.name or input.measure .. (input.write == "scale" and " factor" or " value")
  return { input = input, name = name, values = values, keys = keys }
end

---Writes nothing. The answers go into a cube of their own, so that the result is an ordinary grid.
---@param options table
---@return cuboid.Grid
function M.sensitivity(options)
  options = check.options(options, OPTIONS, "sensitivity")
  local output = experiment.cell(options, "sensitivity")
  local rows = side_of(options.rows, output, '"rows" of sensitivity')
  local columns = options.columns and side_of(options.columns, output, '"columns" of sensitivity')
  if columns and columns.name == rows.name then
    check.fail('both sides of sensitivity are called %s; give one a "name"', check.quote(rows.name))
  end

  local ws, inputs, names = cuboid.open(), {}, {}
  for i, side in ipairs { rows, columns } do
    inputs[i], names[i] = side.input, side.name
    ws:dimension(side.name, { members = side.keys })
  end
  local answers = ws:cube("sensitivity", { dimensions = names, measures = { output.measure } })
  local facts = {}
  for row, row_key in ipairs(rows.keys) do
    for column = 1, columns and #columns.keys or 1 do
      local value = experiment.run(output, inputs, { rows.values[row], columns and columns.values[column] })
      local fact = { [rows.name] = row_key, [output.measure] = value }
      if columns then fact[columns.name] = columns.keys[column] end
      if value then table.insert(facts, fact) end
    end
  end
  if #facts > 0 then answers:load(facts) end
  return answers:query { rows = names[1], columns = names[2], empty = true }
end

return M
