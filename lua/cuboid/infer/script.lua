---Writes an inferred model as a script.
local check = require "cuboid.schema.check"
local findings = require "cuboid.profile.findings"
local literal = require "cuboid.infer.literal"
local names = require "cuboid.infer.names"
local source = require "cuboid.infer.source"

local M = {}

---@param left_out { name: string, reason: string }[]
---@return string?
local function omissions(left_out)
  if not left_out[1] then return nil end
  local lines = { "-- Columns left out:" }
  for _, column in ipairs(left_out) do
    table.insert(lines, literal.comment(("%s: %s"):format(literal.of(column.name), column.reason)))
  end
  return table.concat(lines, "\n")
end

---@param sentences string[]
---@param code? string
---@return string?
local function commented(sentences, code)
  local lines = {}
  for i, sentence in ipairs(sentences) do
    lines[i] = literal.comment(sentence)
  end
  lines[#lines + 1] = code
  return lines[1] and table.concat(lines, "\n")
end

---@param model cuboid.InferredModel
---@param name string
---@param rejects string|boolean|nil
---@return string?
local function load_of(model, name, rejects)
  local options, remarks = { map = next(model.map) and model.map }, {}
  if model.has_variants then
    options.case = "keep"
    table.insert(remarks, 'With case = "merge", keys that differ only in letter case would be one member.')
  elseif model.has_twins then
    options.case = "merge"
    table.insert(remarks, 'With case = "keep", keys such as 7 and 7.0 would be two members.')
  end
  if rejects == false or not (rejects or model.has_bad_rows) then
    return commented(remarks, literal.call("cube:load(source", options, true))
  end
  options.rejects = type(rejects) == "string" and rejects or names.identifier(name, "facts") .. "_rejects.csv"
  if model.has_bad_rows then
    table.insert(
      remarks,
      "Bad rows are set aside. A word that only means empty belongs in the source's option missing."
    )
  end
  local message = literal.of("%d of %d rows were not loaded; see " .. options.rejects:gsub("%%", "%%%%"))
  local load = literal.call("local report = cube:load(source", options)
  return commented(remarks, ("%s\nprint((%s):format(report.rejected, report.read))"):format(load, message))
end

---@param model cuboid.InferredModel
---@param name string of the cube
---@param rejects string|boolean|nil
---@return string
function M.text(model, name, rejects)
  local profile, parts, used = model.profile, {}, {}
  local function add(part) parts[#parts + 1] = part end
  local title = "Inferred from %s (%s)."
  title = title:format(check.quote(profile.name), findings.counted(profile.rows, "row"))
  add(commented({ title }, 'local cuboid = require "cuboid"\nlocal ws = cuboid.open()'))
  add(commented(findings.of(profile), source.code(profile.source, model.file_options)))
  local definitions = {}
  for i, dimension in ipairs(model.dimensions) do
    local start = ("ws:%s(%s"):format(dimension.call, literal.of(dimension.name))
    used[i], definitions[i] = dimension.name, commented({ dimension.remark }, literal.call(start, dimension.options))
  end
  add(table.concat(definitions, "\n"))
  add(omissions(model.left_out))
  local options = { dimensions = used, measures = model.measures }
  add(commented(model.remarks, literal.call("local cube = ws:cube(" .. literal.of(name), options)))
  add(load_of(model, name, rejects))
  add(
    ("-- print(cube:query { rows = %s, totals = true })\nreturn ws, cube\n"):format(literal.of(model.dimensions[1].top))
  )
  return table.concat(parts, "\n\n")
end

return M
