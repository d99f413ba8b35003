---Fields, members and selections as people type them in a command, without Lua's quotes and braces.
local check = require "cuboid.schema.check"
local fields = require "cuboid.schema.field"
local selections = require "cuboid.plan.selection"
local selector = require "cuboid.schema.selector"

local M = {}

---@param text string
---@return string
function M.trim(text) return text:match "^%s*(.*%S)" or "" end

---@param text string
---@return string
function M.unquoted(text) return text:match '^"([^"]*)"$' or text:match "^'([^']*)'$" or text end

---Splits at a separator, except inside double quotes.
---@param text string
---@param separator string one character
---@return string[]
function M.split(text, separator)
  local parts, start, is_quoted = {}, 1, false
  for at, mark in (text .. separator):gmatch('()(["%' .. separator .. "])") do
    if mark == '"' then
      is_quoted = not is_quoted
    elseif not is_quoted then
      parts[#parts + 1], start = M.trim(text:sub(start, at - 1)), at + 1
    end
  end
  return is_quoted and { text } or parts
end

---@param name string
---@return string
local function folded(name) return (name:lower():gsub("[^%w.,\128-\255]+", "")) end

---@param field cuboid.Field
---@param name string
---@return boolean
local function is_read_from(field, name)
  local definition = field.axis.dimension.definition
  if field.is_bare ~= (#definition.levels == 1 and not field.attribute or nil) then return false end
  local part = field.attribute and definition.attributes[field.attribute] or definition.levels[field.level]
  for _, option in ipairs { "key", "label", "from" } do
    if type(part[option]) == "string" and folded(part[option]) == folded(name) then return true end
  end
  return false
end

---The name of the column that it was read from will do for a field.
---A level or an attribute needs no dimension where only one has it, and letter case counts only to break a tie.
---@param cube cuboid.Cube
---@param name string
---@param others string[]? more names that would do
---@return string?
local function full_name(cube, name, others)
  local whole, ends, columns = {}, {}, {}
  for _, known in ipairs(others or {}) do
    if known == name then return name end
    whole[#whole + 1] = folded(known) == folded(name) and known or nil
  end
  if cube.field_named[name] then return name end
  for _, known in ipairs(check.sorted_keys(cube.field_named)) do
    local last = known:sub(#cube.field_named[known].axis.name + 2)
    whole[#whole + 1] = folded(known) == folded(name) and known or nil
    ends[#ends + 1] = last ~= "" and folded(last) == folded(name) and known or nil
    columns[#columns + 1] = is_read_from(cube.field_named[known], name) and known or nil
  end
  local found = whole[1] and whole or ends[1] and ends or columns
  if found[2] then check.fail("%s fits several names; %s", check.quote(name), check.suggest(nil, found)) end
  return found[1]
end

---@param cube cuboid.Cube
---@param text string
---@return string? name nil if the cube has no such field
function M.find_field(cube, text) return full_name(cube, M.unquoted(text)) end

---@param cube cuboid.Cube
---@param text string
---@return string
function M.field(cube, text)
  local name = M.find_field(cube, text)
  if name then return name end
  for _, known in ipairs(check.sorted_keys(cube.field_named)) do
    local is_near = require("cuboid.core").nearest(text, { known:match "[^.]*$" })
    if is_near then check.unknown(cube.title, "dimension, level or attribute", text, { known:match "[^.]*$" }) end
  end
  return fields.named(cube, text).name
end

---Names of fields or measures, parted by commas or spaces. Each may have a "-" in front, as an order has.
---@param cube cuboid.Cube
---@param text string
---@param resolve (fun(cube: cuboid.Cube, name: string): string)? for a name that is not known
---@return string[]
function M.names(cube, text, resolve)
  local names, measures = {}, check.names(cube.visible)
  local function known(word)
    local sign, name = word:match "^(%-?)(.*)"
    local found = full_name(cube, M.unquoted(name), measures)
    return found and sign .. found
  end
  for _, part in ipairs(known(text) and { text } or M.split(text, ",")) do
    for _, word in ipairs(known(part) and { part } or M.split(part, " ")) do
      if word ~= "" then names[#names + 1] = known(word) or resolve and resolve(cube, word) or M.unquoted(word) end
    end
  end
  return names
end

---A name, or else a path such as USA/CA.
---@param text string
---@param exists fun(name: string): any
---@return string|table
function M.member(text, exists)
  local parts = M.split(text, "/")
  if not parts[2] or exists(text) then return exists(text) and text or M.unquoted(text) end
  for i, part in ipairs(parts) do
    parts[i] = M.unquoted(part)
  end
  return selector.path(table.unpack(parts))
end

---What is a member's whole name is never taken apart.
---@param cube cuboid.Cube
---@param field string
---@param text string
---@return any
local function selection_of(cube, field, text)
  local function exists(name) return (pcall(selections.resolve, cube, cube.field_named[field], name)) end
  local function bound(name) return name ~= "" and M.member(M.trim(name), exists) or nil end
  local items = exists(text) and { text } or M.split(text, ",") ---@type any[]
  for i, item in ipairs(items) do
    local from, to = item:match "^(.-)%.%.(.*)$"
    local is_range = from and not exists(item) and M.unquoted(item) == item
    items[i] = is_range and { from = bound(from), to = bound(to) } or M.member(item, exists)
  end
  return items[2] and items or items[1]
end

---The engine tells namesakes apart in Lua, which a condition cannot hold.
---@param cube cuboid.Cube
---@param field string
---@param selection any
local function refuse_namesakes(cube, field, selection)
  local is_resolved, problem = pcall(selections.resolve, cube, cube.field_named[field], selection)
  local message = not is_resolved and tostring(problem):match '".*; name one: .*'
  if not message then return end
  message = message:gsub(
    'cuboid%.path%((".-")%)',
    function(keys) return (keys:gsub('", "', '"/"'):gsub('"([%w_%-]+)"', "%1")) end
  )
  local is_range = type(selection) == "table" and (selection.from or selection.to)
  check.fail("%s%s", message, is_range and "; write each end of the range so, or list the keys with commas" or "")
end

---Reads conditions such as `state=CA,WA`, `year!=2020`, `month=2024-01..2024-06` and `month>=2024-03`.
---@param cube cuboid.Cube
---@param conditions string[]
---@return table where
function M.where(cube, conditions)
  local where = {}
  for _, condition in ipairs(conditions) do
    local name, operator, text = condition:match "^(.-)([!<>]?=)=?(.*)$"
    if not name then
      check.fail(
        "%s is no selection; write FIELD=MEMBER, or use !=, >= or <=; for a measure, use having",
        check.quote(condition)
      )
    end
    name, text = M.field(cube, M.trim(name)), M.trim(text)
    local selection, former = selection_of(cube, name, text), where[name]
    local side = operator == ">=" and "from" or operator == "<=" and "to"
    if side and type(former) == "table" and (former.from or former.to) and not former[side] then
      former[side] = selection
    elseif former then
      check.fail("%s is selected twice; list its members once, with commas", check.quote(name))
    else
      where[name] = side and { [side] = selection } or operator == "!=" and { except = selection } or selection
    end
    refuse_namesakes(cube, name, where[name])
  end
  return where
end

---@param text string such as "margin = profit / revenue"
---@return string name
---@return string formula
function M.equation(text)
  local name, formula = text:match "^%s*(.-)%s*=%s*(.+)$"
  if not name then check.fail("%s is no equation; write NAME = FORMULA", check.quote(text)) end
  return name:match "^%[(.*)%]$" or name, formula
end

---@param texts string[] such as "chart=line" or "flat"
---@return table options
function M.settings(texts)
  local settings, words = {}, { ["true"] = true, ["false"] = false, [""] = true }
  for _, text in ipairs(texts) do
    local name, value = text:match "^([^=]*)=?(.*)$"
    settings[name] = words[value]
    if words[value] == nil then settings[name] = name ~= "title" and tonumber(value) or M.unquoted(value) end
  end
  return settings
end

return M
