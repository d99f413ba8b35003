---`cuboid.price_volume_mix`: a change in revenue as the sum of its causes.
local cells = require "cuboid.stdlib.mining.cells"
local change = require "cuboid.stdlib.mining.change"
local check = require "cuboid.schema.check"
local findings = require "cuboid.stdlib.mining.findings"

local M = {}

local OPTIONS = {
  cube = "any",
  revenue = "string",
  units = "string",
  by = "string|table",
  where = "table",
  from = "table",
  to = "table",
}
local EFFECTS = { "volume", "mix", "price", "new", "lost" }

-- Revenue is the first measure, and units the second. A member with units has a price.
local SOLD_BEFORE, SOLD_AFTER = "before2 ~= 0", "after2 ~= 0"
local SOLD_TWICE = ("%s and %s"):format(SOLD_BEFORE, SOLD_AFTER)
local FORMULAS = {
  { "was", "before1 or 0" },
  { "change", "after1 - was" },
  { "at_old_price", ("if %s then was * (after2 / before2)"):format(SOLD_TWICE) },
  { "volume", "if at_old_price then was * growth - was" },
  { "mix", "if at_old_price then at_old_price - was * growth" },
  { "new", ("if %s and not at_old_price then change"):format(SOLD_AFTER) },
  { "lost", ("if %s and not at_old_price then change"):format(SOLD_BEFORE) },
  { "price", "if at_old_price then after1 - at_old_price elseif not (new or lost) then change" },
  -- To the fourteenth digit of the revenue, past which a difference is only rounding.
  { "decimals", "max(13 - (floor(log10(max(abs(was), abs(after1), abs(mix)))) or 13), 0)" },
}

---@param data cuboid.Dataset
---@param growth number of the units, over the members that were sold on both sides
---@return cuboid.Finding[]
local function effects_in(data, growth)
  for _, formula in ipairs(FORMULAS) do
    data = data:compute(formula[1], formula[2], { growth = growth })
  end
  for _, name in ipairs(EFFECTS) do
    data = data:compute(name, ("round(%s, decimals)"):format(name))
  end
  return data:keep({ before = "before1", after = "after1", table.unpack(EFFECTS) }):rows()
end

---@param options table
---@return cuboid.Grid
function M.price_volume_mix(options)
  options = check.options(options, OPTIONS, "price_volume_mix")
  cells.require_options(options, "price_volume_mix", "revenue", "units", "by", "from", "to")
  local by, from, to = check.list(options.by, 'option "by"'), change.sides(options, "price_volume_mix")
  if #by == 0 then check.fail '"by" of price_volume_mix is empty; name the members that each have a price' end
  local matched, problem = change.pairs(from, to, by, { options.revenue, options.units })
  if not matched then return check.fail("price_volume_mix needs revenue and units that add up, but %s", problem) end

  local before = change.total(matched, ("sum(if %s then before2)"):format(SOLD_TWICE))
  local growth = before ~= 0 and change.total(matched, ("sum(if %s then after2)"):format(SOLD_TWICE)) / before or 1
  local rows, added = effects_in(matched[1], growth), effects_in(matched[2], growth)
  table.move(added, 1, #added, #rows + 1, rows)
  local revenue, measures = matched.measures[1], {}
  for i, name in ipairs { "before", "volume", "mix", "price", "new", "lost", "after" } do
    measures[i] = { name = name, format = revenue.format }
  end
  local title = "Price, volume and mix of " .. revenue.label
  return findings.grid({ title = title, fields = matched.fields, measures = measures, totals = true }, rows)
end

return M
