---Sets labels and number formats. They may be many, so their tables in `settings` are changed in place.
local check = require "cuboid.schema.check"
local data = require "cuboid.schema.data"
local journal = require "cuboid.write.journal"
local labels = require "cuboid.schema.labels"
local members = require "cuboid.plan.member"
local selector = require "cuboid.schema.selector"
local transaction = require "cuboid.write.transaction"

local M = {}

---@param store table?
---@param edits table texts, or tables of edits; an empty text removes one
---@return boolean
local function has_already(store, edits)
  for key, edit in pairs(edits) do
    local held = store and store[key]
    if type(edit) == "table" and not has_already(held, edit) then return false end
    if type(edit) == "string" and (held or "") ~= edit then return false end
  end
  return true
end

---@param workspace cuboid.Shared
---@param store table
---@param edits table
local function apply(workspace, store, edits)
  for key, edit in pairs(edits) do
    local is_nested = type(edit) == "table"
    journal.set(workspace, store, key, is_nested and (store[key] or {}) or edit ~= "" and edit or nil)
    if is_nested then apply(workspace, store[key], edit) end
  end
end

---@param holder cuboid.Cube|cuboid.Dimension
---@param edits { labels: cuboid.LabelStore?, formats: table? }
local function amend(holder, edits)
  if has_already(holder.settings, edits) then return end
  holder.workspace.will_define(holder.title)
  transaction.run(holder.workspace, true, function()
    holder.settings = data.merged(holder.settings) -- a commit tells a change by this table
    apply(holder.workspace, holder.settings, edits)
  end)
end

---@param store cuboid.LabelStore
---@param subject string|integer
---@param variants table<string, string>
---@return cuboid.LabelStore store
local function put(store, subject, variants)
  for variant, text in pairs(variants) do
    store[variant] = store[variant] or {}
    store[variant][subject] = text
  end
  return store
end

---@param cube cuboid.Cube
---@param measure string
---@param pattern string?
function M.format(cube, measure, pattern)
  require("cuboid.schema.measure").named(cube, measure)
  if pattern ~= nil then require("cuboid.schema.notation").parse(pattern) end
  amend(cube.base, { formats = { [measure] = pattern or "" } })
end

---@param cube cuboid.Cube
---@param name any
---@param given cuboid.Labels?
function M.of_cube(cube, name, given)
  if given == nil then
    if cube.measure_named[name] or cube.field_named[name] then
      check.fail('cube:label needs a label after %s; for the cube itself, write { long = "..." }', check.quote(name))
    end
    name, given = labels.CUBE, name
  elseif name == selector.all then
    name = labels.TOTAL
  elseif not (cube.measure_named[name] or cube.field_named[name]) then
    local known = check.sorted_keys(cube.measure_named)
    for _, field in ipairs(check.sorted_keys(cube.field_named)) do
      known[#known + 1] = field
    end
    check.unknown(cube.title, "measure or field", name, known)
  end
  amend(cube.base, { labels = put({}, name, labels.variants(given)) })
end

---A group or a calculated member goes by its name, since it gets a new id whenever it is defined.
---@param dimension cuboid.Dimension
---@param name any
---@return string|integer
local function subject_of(dimension, name) return dimension.virtual[name] and name or members.find(dimension, name) end

---@param dimension cuboid.Dimension
---@param name any
---@param given cuboid.Labels
function M.of_member(dimension, name, given)
  amend(dimension, { labels = put({}, subject_of(dimension, name), labels.variants(given)) })
end

---@param dimension cuboid.Dimension
---@param name any
---@param pattern string?
function M.format_member(dimension, name, pattern)
  if pattern ~= nil then require("cuboid.schema.notation").parse(pattern) end
  amend(dimension, { formats = { [subject_of(dimension, name)] = pattern or "" } })
end

---@param row table
---@param column string
---@return string
local function cell_of(row, column)
  local cell = row[column] or ""
  return type(cell) == "number" and require("cuboid.core").number_text(cell) or tostring(cell)
end

---@param dimension cuboid.Dimension
---@param source cuboid.Source
---@param options table `member` and each label name a column
---@return integer rows
function M.load(dimension, source, options)
  check.type(options, "table", "the second argument of dimension:load_labels")
  local columns = data.copy(options)
  local key, level = columns.member or dimension.definition.key, columns.level
  columns.member, columns.level = nil, nil
  check.type(key, "string", 'option "member"')
  level = level and require("cuboid.schema.dimension").level_named(dimension.definition, level, dimension.title)
  local variants, count, unseen = labels.variants(columns), 0, { [key] = true }
  for _, column in pairs(variants) do
    unseen[column] = true
  end
  local store, present = {}, {}
  for row in require("cuboid.write.source").rows(source) do
    local texts, name = {}, row[key]
    for column in pairs(row) do
      present[column], unseen[column] = true, nil
    end
    if name == nil then check.unknown("a row of the labels", "column", key, check.sorted_keys(row)) end
    for variant, column in pairs(variants) do
      local text = cell_of(row, column)
      texts[variant] = text ~= "" and text or nil
    end
    for _, subject in ipairs(level and members.find_all(dimension, name, level) or { subject_of(dimension, name) }) do
      put(store, subject, texts)
    end
    count = count + 1
  end
  local missing = count > 0 and check.sorted_keys(unseen)[1]
  if missing then check.unknown("the source of the labels", "column", missing, check.sorted_keys(present)) end
  amend(dimension, { labels = store })
  return count
end

return M
