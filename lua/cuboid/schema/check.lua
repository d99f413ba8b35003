---Checks of what users pass. Every error is raised at the caller's line.
local core = require "cuboid.core"

local M = {}

local LONGEST_LIST_SHOWN = 12

---Raises `format`, filled in, at the line of the user's code that called Cuboid.
---@param format string
---@param ... any
---@return any never so that a call can stand for any value
function M.fail(format, ...) return core.fail(format:format(...)) end

---Like pcall, but it raises what is no fault of the call: an interrupt, or the end of the time or the memory.
---@param call function
---@param ... any
---@return boolean
---@return string? problem without its place
function M.succeeds(call, ...)
  local is_done, problem = pcall(call, ...)
  if is_done then return true end
  core.unhooked(os.clock) -- it asks first whether work may go on
  if tostring(problem):find "not enough memory" then error(problem, 0) end
  return false, (tostring(problem):gsub('^[^"]-:%d+: ', ""))
end

---A user's value as a message shows it.
---@param value any
---@return string
function M.quote(value)
  if type(value) == "string" then return core.quote(value) end
  local metatable = type(value) == "table" and getmetatable(value)
  local kind = type(metatable) == "table" and tostring(metatable.__name):match "^cuboid%.(.*)"
  if kind then return (kind:find "^[aeiou]" and "an " or "a ") .. kind end
  if type(value) == "table" or type(value) == "function" or type(value) == "userdata" then
    return "a " .. type(value)
  end
  return tostring(value)
end

local function as_texts(a, b) return tostring(a) < tostring(b) end

---A table's keys in a fixed order, which `pairs` does not give.
---@param map table
---@return any[]
function M.sorted_keys(map)
  local keys, are_texts = {}, true
  for key in pairs(map) do
    keys[#keys + 1], are_texts = key, are_texts and type(key) == "string"
  end
  if keys[2] ~= nil then table.sort(keys, not are_texts and as_texts or nil) end
  return keys
end

---What to do about a name that is not among `known`: the nearest one, or else the choice.
---@param name any
---@param known string[]
---@return string
function M.suggest(name, known)
  local nearest = type(name) == "string" and core.nearest(name, known)
  if nearest then return ("did you mean %s?"):format(M.quote(nearest)) end
  if #known == 0 then return "there are none" end
  local shown = {}
  for i = 1, math.min(#known, LONGEST_LIST_SHOWN) do
    shown[i] = M.quote(known[i])
  end
  return ("use one of %s%s"):format(table.concat(shown, ", "), #known > #shown and ", ..." or "")
end

---@param owner string
---@param kind string such as "measure"
---@param name any
---@param known string[]
---@return any never
function M.unknown(owner, kind, name, known)
  return M.fail("%s has no %s %s; %s", owner, kind, M.quote(name), M.suggest(name, known))
end

---@param items { name: string }[]
---@return string[]
function M.names(items)
  if #items == 1 then return { items[1].name } end
  local names = {}
  for i = 1, #items do
    names[i] = items[i].name
  end
  return names
end

---@param items { name: string }[]
---@param name string
---@return integer?
function M.index_of(items, name)
  for i, item in ipairs(items) do
    if item.name == name then return i end
  end
  return nil
end

---@param value any
---@param types string Lua's type names joined by "|"; also "integer" and "any"
---@param what string such as 'option "top"'
function M.type(value, types, what)
  local actual = type(value)
  if types == actual or types == "any" or types:find(actual, 1, true) then return end
  if actual == "number" and types:find("integer", 1, true) and math.tointeger(value) then return end
  local wanted = types:gsub("integer", "whole number"):gsub("|", " or a ")
  M.fail("%s must be a %s, not %s", what, wanted, M.quote(value))
end

---Refuses an option that `allowed` does not list, or that has another type than it gives.
---@param options any nil stands for none
---@param allowed table<string|integer, string>
---@param owner string such as 'cube "sales"'
---@return table options
function M.options(options, allowed, owner)
  if options == nil then return {} end
  if type(options) ~= "table" then M.fail("%s takes a table of options, not %s", owner, M.quote(options)) end
  for name, value in pairs(options) do
    local types = allowed[name]
    if not types then
      local known = {}
      for _, key in ipairs(M.sorted_keys(allowed)) do
        known[#known + 1] = type(key) == "string" and key or nil
      end
      if type(name) ~= "string" then
        M.fail("%s has %s where an option's name is needed; %s", owner, M.quote(value), M.suggest(nil, known))
      end
      M.unknown(owner, "option", name, known)
    end
    if types ~= "any" and types ~= type(value) and not types:find(type(value), 1, true) then
      M.type(value, types, ("option %s of %s"):format(M.quote(name), owner))
    end
  end
  return options
end

---@param value any
---@param choices string[]
---@param what string
---@return string value
function M.choice(value, choices, what)
  for _, choice in ipairs(choices) do
    if value == choice then return value end
  end
  M.fail("%s cannot be %s; %s", what, M.quote(value), M.suggest(value, choices))
  return value
end

---Whether a table holds items 1 to n and nothing else.
---@param value table
---@return boolean
function M.is_list(value)
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if value[count] == nil then return false end
  end
  return true
end

---One item needs no list: a string, a table with options, or an object is a list of itself.
---@param value any
---@param what string
---@return any[]
function M.list(value, what)
  if value == nil then return {} end
  if type(value) ~= "table" or getmetatable(value) then return { value } end
  if M.is_list(value) then return value end
  for key in pairs(value) do
    if type(key) ~= "number" then return { value } end
  end
  M.fail("%s has a gap (a nil) in its list; is a variable misspelt?", what)
  return value
end

---@param name any
---@param what string such as "a measure"
---@return string name
function M.name(name, what)
  if type(name) ~= "string" or name == "" or name:find "%c" or not utf8.len(name) then
    M.fail("the name of %s must be UTF-8 text with no control characters, not %s", what, M.quote(name))
  end
  return name
end

---Reads a list of `"name"` or `{ "name", option = ... }` into copies that carry `name`.
---@param value any
---@param allowed table<string|integer, string> the options, with `[1] = "string"` for the name
---@param kind string such as "measure"
---@param owner string
---@return table[]
function M.named_list(value, allowed, kind, owner)
  local items, seen = {}, {}
  for i, item in ipairs(M.list(value, owner)) do
    if type(item) ~= "table" then item = { item } end
    local name = M.name(item[1], ("%s %d of %s"):format(kind, i, owner))
    if seen[name] then M.fail("%s lists the %s %s twice; rename or remove one", owner, kind, M.quote(name)) end
    seen[name] = true
    items[i] = { name = name }
    for option, setting in pairs(M.options(item, allowed, ("%s %s"):format(kind, M.quote(name)))) do
      if option ~= 1 then items[i][option] = setting end
    end
  end
  return items
end

---@param aggregate string
---@param fraction number?
---@param owner string
---@return number? fraction the place of a percentile or a median
function M.fraction(aggregate, fraction, owner)
  if aggregate ~= "percentile" then
    if fraction then M.fail('%s takes a "fraction" only with "percentile"', owner) end
    return aggregate == "median" and 0.5 or nil
  end
  if not (fraction and fraction >= 0 and fraction <= 1) then
    M.fail('%s needs a "fraction" from 0 to 1, such as 0.9 for the 90th percentile', owner)
  end
  return fraction
end

---@param count integer
---@param limit integer
---@param what string plural
---@param owner string
function M.limit(count, limit, what, owner)
  if count > limit then M.fail("%s has %d %s, and the limit is %d; use fewer", owner, count, what, limit) end
end

return M
