---Turns a profile into a model as plain data. Every column gets a place in it, or a reason why it has none.
local check = require "cuboid.schema.check"
local dimensions = require "cuboid.infer.dimensions"
local findings = require "cuboid.profile.findings"
local literal = require "cuboid.infer.literal"
local measures = require "cuboid.infer.measures"
local names = require "cuboid.infer.names"

local M = {}

---@class cuboid.InferredModel
---@field profile cuboid.Profile
---@field dimensions { name: string, call: string, options: table, remark: string?, top: string }[]
---@field measures (string|table)[]
---@field remarks string[] on the measures
---@field map table<string, string>
---@field file_options table those that the source needs beyond its own
---@field left_out { name: string, reason: string }[]
---@field has_bad_rows boolean
---@field has_variants boolean?
---@field has_twins boolean? a column of numbered keys has both 7 and 7.0
---@field claim fun(name: string, longer?: string): string
---@field name_of fun(column: cuboid.ProfileColumn): string
---@field thing_of fun(column: cuboid.ProfileColumn): string

---One is kept for the count of rows.
local MOST_MEASURES = 999

---@param model cuboid.InferredModel
---@return cuboid.ProfileColumn[] columns those that a load can find by name
local function named_columns(model)
  local uses, columns = {}, {}
  for _, column in ipairs(model.profile.columns) do
    uses[column.name] = (uses[column.name] or 0) + 1
  end
  for _, column in ipairs(model.profile.columns) do
    local reason = column.name == "" and ("column %d has no name"):format(column.position)
      or uses[column.name] > 1 and "several columns have this name; rename them"
    table.insert(reason and model.left_out or columns, reason and { name = column.name, reason = reason } or column)
  end
  return columns
end

---@param model cuboid.InferredModel
---@param column cuboid.ProfileColumn
---@param is_settled? boolean by other columns that are read with it
local function accept_amounts(model, column, is_settled)
  if column.ambiguous and not is_settled then
    check.fail("%s: column %s", model.profile.name, findings.ambiguity(column))
  end
  dimensions.expect_misfits(model, column)
end

---@param model cuboid.InferredModel
---@param columns cuboid.ProfileColumn[]
---@return cuboid.ProfileColumn[] rest
local function gather_periods(model, columns)
  local spread = measures.by_period(columns)
  if not spread then return columns end
  local claim_column, is_gathered, gathered, rest = names.scope(), {}, {}, {}
  local is_settled = false
  for _, column in ipairs(spread.columns) do
    is_settled = is_settled or column.written ~= nil
  end
  for i, column in ipairs(spread.columns) do
    accept_amounts(model, column, is_settled)
    is_gathered[column], gathered[i] = true, column.name
  end
  for _, column in ipairs(spread.totals) do
    is_gathered[column] = true
    table.insert(model.left_out, { name = column.name, reason = "a total of other columns would count them twice" })
  end
  for _, column in ipairs(model.profile.columns) do
    claim_column(column.name:lower())
  end
  for _, column in ipairs(columns) do
    rest[#rest + 1] = not is_gathered[column] and column or nil
  end
  local key, value = model.claim(claim_column(spread.kind)), model.claim(claim_column "amount")
  model.file_options.unpivot = literal.fields(
    { "key", "value", "columns" },
    { key = key, value = value, columns = gathered }
  )
  table.insert(model.dimensions, { name = key, call = "dimension", options = {}, top = key })
  table.insert(model.measures, value)
  return rest
end

---@param model cuboid.InferredModel
---@param column cuboid.ProfileColumn
---@param keys cuboid.ProfileColumn[]
local function add_measure(model, column, keys)
  if #model.measures == MOST_MEASURES then
    table.insert(model.left_out, { name = column.name, reason = "a cube can have no more measures" })
    return
  end
  accept_amounts(model, column)
  local name = model.claim(model.name_of(column))
  local aggregate, remark = measures.aggregate_of(column, keys)
  table.insert(model.measures, aggregate and { name, aggregate = aggregate } or name)
  if remark then table.insert(model.remarks, ("%s %s."):format(name, remark)) end
  if name ~= column.name then model.map[name] = column.name end
end

---@param profile cuboid.Profile
---@param can_unpivot boolean
---@return cuboid.InferredModel
function M.of(profile, can_unpivot)
  local model = { profile = profile, dimensions = {}, measures = {}, remarks = {}, map = {}, left_out = {} }
  model.file_options, model.has_bad_rows, model.claim = {}, profile.bad_rows ~= nil, names.scope()
  model.name_of, model.thing_of = names.for_columns(profile.columns)
  local columns, keys, amounts = named_columns(model), {}, {}
  for _, column in ipairs(can_unpivot and gather_periods(model, columns) or columns) do
    model.has_variants = model.has_variants or column.variants ~= nil and column.type == "text"
    model.has_twins = model.has_twins or column.variants ~= nil and column.role ~= "measure"
    if column.role == "none" then
      table.insert(model.left_out, { name = column.name, reason = "no values" })
    else
      table.insert(column.role == "measure" and amounts or keys, column)
    end
  end
  dimensions.add(model, keys)
  for _, column in ipairs(amounts) do
    add_measure(model, column, keys)
  end
  if not model.file_options.unpivot then
    table.insert(model.measures, { model.claim "row_count", aggregate = "count" })
  end
  return model
end

return M
