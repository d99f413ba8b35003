---What deserves a look before a source is loaded, as sentences that are safe on a terminal and in a comment.
local check = require "cuboid.schema.check"

local M = {}

local MOST_NAMES_SHOWN = 8

local ADVICE = {
  decimal = 'decimal = "." or decimal = ","',
  dates = 'dates = "dmy", "mdy" or "ymd"',
}

---Writes 1,234,567.5.
---@param number number
---@param digits? integer significant ones, unless it is whole
---@return string
function M.figure(number, digits)
  local text = math.type(number) == "integer" and tostring(number) or ("%." .. (digits or 15) .. "g"):format(number)
  if text:find "e%+" and math.abs(number) < 1e15 then text = ("%.0f"):format(number) end
  local sign, whole, rest = text:match "^(-?)(%d*)(.*)$"
  return sign .. whole:reverse():gsub("(%d%d%d)", "%1,"):gsub(",$", ""):reverse() .. rest
end

---@param count integer
---@param noun string
---@return string
function M.counted(count, noun) return ("%s %s%s"):format(M.figure(count), noun, count == 1 and "" or "s") end

---@param names string[]
---@return string
function M.listed(names)
  local shown = {}
  for i = 1, math.min(#names, MOST_NAMES_SHOWN) do
    shown[i] = check.quote(names[i])
  end
  return table.concat(shown, ", ") .. (#names > #shown and (" and %d more"):format(#names - #shown) or "")
end

---@param examples cuboid.Examples
---@return string
local function cited(examples)
  local shown = {}
  for i, example in ipairs(examples) do
    shown[i] = ("%s (line %d)"):format(check.quote(example.value), example.line)
  end
  return table.concat(shown, ", ")
end

---@param column cuboid.ProfileColumn
---@return string?
function M.ambiguity(column)
  local doubt = column.ambiguous
  if not doubt then return nil end
  local template = "%s: %s (line %d) can be read in two ways, and no other cell settles it; pass %s"
  return template:format(check.quote(column.name), check.quote(doubt.value), doubt.line, ADVICE[doubt.option])
end

---@param column cuboid.ProfileColumn
---@param findings string[]
local function add_column(column, findings)
  local function add(template, ...) table.insert(findings, check.quote(column.name) .. ": " .. template:format(...)) end
  findings[#findings + 1] = M.ambiguity(column)
  if column.variants and column.type == "text" then
    add("differing from earlier cells only in letter case: %s", cited(column.variants))
  elseif column.variants and column.role ~= "measure" then
    add('written both with and without ".0": %s', cited(column.variants))
  end
  if column.misfits and (column.role == "measure" or column.role == "date") then
    local kind = column.type == "date" and "date" or "number"
    add("no %s in %s: %s", kind, M.counted(column.misfits.count, "cell"), cited(column.misfits))
  end
  for _, outlier in ipairs(column.outliers) do
    local again = outlier.count > 1 and (" and %s more"):format(M.figure(outlier.count - 1)) or ""
    local template = "%s (line %d%s) is %s times the largest ordinary value"
    add(template, M.figure(outlier.value), outlier.line, again, M.figure(outlier.times, 2))
  end
end

---@param profile cuboid.Profile
---@return string?
function M.headless(profile)
  local template =
    "a column is named %s, so the first line looks like data; name the columns with the file option columns"
  return profile.headless and template:format(check.quote(profile.headless))
end

---@param profile cuboid.Profile
---@return string[]
function M.of(profile)
  local findings, bad = { M.headless(profile) }, profile.bad_rows
  if bad then
    findings[#findings + 1] = ("%s, not counted here; the first is line %d: %s"):format(
      M.counted(bad.count, "bad row"),
      bad.line,
      bad.reason
    )
  end
  for _, column in ipairs(profile.columns) do
    add_column(column, findings)
  end
  return findings
end

return M
