---SQL that gives all the keys of one class the same key, so that the database adds up their rows.
local spellings = require "cuboid.write.live.spellings"

local M = {}

local FEW_KEYS, FEW_CLASSES, MOST_PAIRS = 200, 8, 500000
local SPARSEST, LARGEST_POSITION = 16, 1 << 30
local SEPARATOR = "\31"

---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param names (string|integer)[]
---@return string[] the values that spell them in the column
local function literals_of(dialect, column, names)
  local literals = {}
  for _, name in ipairs(names) do
    local integer = (column.kind == "integer" or column.kind == "any") and spellings.integer(tostring(name))
    literals[#literals + 1] = integer and tostring(integer) or nil
    if column.kind ~= "integer" then literals[#literals + 1] = dialect.text(tostring(name)) end
  end
  return literals
end

---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param names (string|integer)[]
---@param tested string?
---@return string sql that is true of exactly those values
function M.among(dialect, column, names, tested)
  local literals = literals_of(dialect, column, names)
  return literals[1] and ("%s IN (%s)"):format(tested or column.key, table.concat(literals, ", ")) or "1 = 0"
end

---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param names (string|integer)[]
---@return string? sql as `among`, but an untidy key that is not one of them stops the statement
function M.among_tidy(dialect, column, names)
  if table.concat(names):find(SEPARATOR) then return nil end
  local ending = SEPARATOR .. SEPARATOR
  return dialect.is_among:format(column.sql, dialect.text(names[1] and table.concat(names, ending) .. ending or ""))
end

---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param groups (string|integer)[][] each begins with the name that stands for it
---@return string? sql
local function table_of_pairs(dialect, column, groups)
  local keys, stand_ins, is_integer = {}, {}, column.kind == "integer"
  for _, names in ipairs(groups) do
    for _, name in ipairs(names) do
      if is_integer or not (name .. names[1]):find(SEPARATOR) then
        keys[#keys + 1], stand_ins[#keys + 1] = name, names[1]
      end
    end
  end
  if not dialect.pairs then return nil end
  local separator = is_integer and "," or SEPARATOR
  local list = dialect.list:gsub("%$", { ["$"] = is_integer and dialect.integer or dialect.string })
  local function listed(items)
    local joined = table.concat(items, separator)
    return list:format(dialect.text(joined), dialect.text(separator))
  end
  return dialect.pairs:format(listed(keys), listed(stand_ins))
end

---Integers that lie close together are positions in an array.
---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param groups integer[][]
---@param count integer
---@return string? key
local function from_array(dialect, column, groups, count)
  local least, greatest, stand_in_of, items = math.maxinteger, math.mininteger, {}, {}
  for _, keys in ipairs(groups) do
    for _, key in ipairs(keys) do
      least, greatest, stand_in_of[key] = math.min(least, key), math.max(greatest, key), keys[1]
    end
  end
  if least < -LARGEST_POSITION or greatest > LARGEST_POSITION or greatest - least > SPARSEST * count then return nil end
  for key = least, greatest do
    items[#items + 1] = stand_in_of[key] or key
  end
  local array = dialect.text(("[%d:%d]={%s}"):format(least, greatest, table.concat(items, ",")))
  local position = column.bits <= 31 and column.sql
    or ("CASE WHEN %s BETWEEN %d AND %d THEN %s END"):format(column.sql, least, greatest, column.sql)
  return ("COALESCE(%s, %s)"):format(dialect.element:format(array, position), column.sql)
end

---@param name string|integer
---@return string
local function as_json(name)
  return '"' .. tostring(name):gsub('[%c"\\]', function(byte) return ("\\u%04x"):format(byte:byte()) end) .. '"'
end

---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param groups (string|integer)[][]
---@return string key
local function from_object(dialect, column, groups)
  local items, key = {}, column.kind == "integer" and dialect.as_text:format(column.sql) or column.key
  for _, names in ipairs(groups) do
    for i = 2, #names do
      items[#items + 1] = as_json(names[i]) .. ":" .. as_json(names[1])
    end
  end
  return ("COALESCE(%s, %s)"):format(
    dialect.field:format(dialect.text("{" .. table.concat(items, ",") .. "}"), key),
    key
  )
end

---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param groups string[][]
---@return string key
local function from_function(dialect, column, groups)
  local parts = {}
  for _, names in ipairs(groups) do
    for _, name in ipairs(names) do
      parts[#parts + 1] = not (name .. names[1]):find(SEPARATOR) and name .. SEPARATOR .. names[1] .. SEPARATOR or nil
    end
  end
  return dialect.stand_in:format(column.sql, dialect.text(table.concat(parts)))
end

---Gives each known name the one that stands for its class. Any other stays as it is, for the load to place or refuse.
---@param dialect cuboid.Dialect
---@param column cuboid.SqlColumn
---@param groups (string|integer)[][]
---@param count integer of their names
---@param alias string
---@return string key
---@return string? join
function M.key(dialect, column, groups, count, alias)
  if count == #groups or count > MOST_PAIRS then return column.key end
  local key, join
  if dialect.stand_in then
    key = from_function(dialect, column, groups)
  elseif #groups == 1 or #groups <= FEW_CLASSES and count <= FEW_KEYS then
    local cases = {}
    for i, names in ipairs(groups) do
      local stand_in = literals_of(dialect, column, { names[1] })[1]
      cases[i] = ("WHEN %s THEN %s"):format(M.among(dialect, column, names), stand_in)
    end
    key = ("CASE %s ELSE %s END"):format(table.concat(cases, " "), column.key)
  elseif dialect.field then
    key = dialect.element and column.kind == "integer" and from_array(dialect, column, groups, count)
      or from_object(dialect, column, groups)
  else
    local rows = table_of_pairs(dialect, column, groups)
    if not rows then return column.key end
    key = ("COALESCE(%s.column2, %s)"):format(alias, column.key)
    join = ("LEFT JOIN %s AS %s ON %s.column1 = %s"):format(rows, alias, alias, column.key)
  end
  if #key + #(join or "") > dialect.longest then return column.key end
  return key, join
end

return M
