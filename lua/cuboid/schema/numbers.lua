---Checks of the numbers that users pass to the analysis functions.
local check = require "cuboid.schema.check"

local M = {}

---@param value any
---@param what string
---@return number
function M.finite(value, what)
  if type(value) ~= "number" or value - value ~= 0 then
    check.fail("%s must be a finite number, not %s", what, check.quote(value))
  end
  return value
end

---@param value any
---@param least number
---@param most number may be infinite
---@param what string
---@return number
function M.within(value, least, most, what)
  if M.finite(value, what) < least or value > most then
    local range = most == math.huge and ("at least %.14g"):format(least) or ("from %.14g to %.14g"):format(least, most)
    check.fail("%s must be %s, not %s", what, range, value)
  end
  return value
end

---@param value any
---@param least number
---@param most number may be infinite
---@param what string
---@return integer
function M.whole(value, least, most, what)
  check.type(value, "integer", what)
  return math.floor(M.within(value, least, most, what))
end

---@param values any
---@param what string
---@return number[]
function M.list(values, what)
  if type(values) ~= "table" or #values == 0 or not check.is_list(values) then
    check.fail("%s must be a list of one or more numbers, with no gaps", what)
  end
  for i, value in ipairs(values) do
    M.finite(value, ("item %d of %s"):format(i, what))
  end
  return values
end

return M
