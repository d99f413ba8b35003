---What `cube:explain` and `cube:advise` return: plain data that also prints as a report.
local advisor = require "cuboid.plan.advisor"
local check = require "cuboid.schema.check"
local core = require "cuboid.core"
local derived = require "cuboid.plan.derived"
local estimate = require "cuboid.plan.estimate"
local layers = require "cuboid.plan.layer"
local portions = require "cuboid.plan.portions"
local queries = require "cuboid.plan.query"
local requests = require "cuboid.plan.request"
local summarize = require "cuboid.write.summarize"
local trace = require "cuboid.plan.trace"

local M = {}

local MOST_PAIRS, LONGEST_LINE = 200, 400

---@param names string[]
---@return string
local function listed(names) return #names > 0 and table.concat(names, ", ") or "the grand total" end

---@param bytes number
---@return string
local function sized(bytes)
  if bytes < 1e6 then return ("%.1f kB"):format(bytes / 1e3) end
  return ("%.1f MB"):format(bytes / 1e6)
end

---@param summary cuboid.Summary
---@return { fields: string[], rows: integer, bytes: integer }
function M.of_summary(summary)
  return { fields = check.names(summary.fields), rows = summary.rows, bytes = summary.bytes }
end

---@param line string of SQL, which may list every member and so hold any text
---@return string
local function shortened(line)
  local cut = utf8.offset(line, LONGEST_LINE + 1)
  line = cut and cut <= #line and line:sub(1, cut - 1) .. " ..." or line
  return (line:gsub("%c", " "):gsub("\xC2[\x80-\x9F]", " "))
end

local Explanation = { __name = "cuboid.explanation" }

function Explanation.__tostring(explanation)
  local lines = {}
  for _, sent in ipairs(explanation.sql) do
    lines[#lines + 1] = ("asked %s: %d rows in %.2f ms%s"):format(
      check.quote(sent.source),
      sent.rows,
      sent.seconds * 1e3,
      sent.ungrouped and ", ungrouped, as " .. sent.ungrouped or ""
    )
    for line in sent.sql:gmatch "[^\n]+" do
      lines[#lines + 1] = "   " .. shortened(line)
    end
  end
  for i, step in ipairs(explanation.steps) do
    lines[#lines + 1] = ("%d. %s: %d cells in %.2f ms"):format(i, step.what, step.rows, step.seconds * 1e3)
    if step.blocks then
      local read = "   read %d of %d partitions, %d of %d blocks, %d rows%s"
      local how = step.indexed > 0 and ", through an index" or ""
      lines[#lines + 1] =
        read:format(step.segments_read, step.segments, step.blocks_read, step.blocks, step.rows_read, how)
    end
  end
  lines[#lines + 1] = "summary: " .. (explanation.summary and listed(explanation.summary.fields) or "none")
  for _, pulled in ipairs(explanation.pulled) do
    local when = os.date("%Y-%m-%d %H:%M", pulled.pulled)
    lines[#lines + 1] = ("   %s as pulled from %s at %s"):format(
      listed(pulled.fields),
      check.quote(pulled.source),
      when
    )
  end
  for _, other in ipairs(explanation.passed_over) do
    lines[#lines + 1] = ("   not %s: %s"):format(listed(other.fields), other.reason)
  end
  lines[#lines + 1] = ("%d records in %.2f ms"):format(explanation.rows, explanation.seconds * 1e3)
  return table.concat(lines, "\n")
end

---Runs the request, without the cache.
---@param cube cuboid.Cube
---@param options table?
---@return table
function M.explain(cube, options)
  local recorded <close> = trace.start()
  local started = core.clock()
  local rows = #queries.answer(requests.resolve(cube, options))
  return setmetatable({
    steps = recorded.steps,
    summary = recorded.summaries[1] and M.of_summary(recorded.summaries[1]) or recorded.pulled[1],
    pulled = recorded.pulled,
    sql = cube.workspace.reading and cube.workspace.reading.sent or {},
    passed_over = recorded.passed_over,
    rows = rows,
    seconds = core.clock() - started,
  }, Explanation)
end

local Advice = { __name = "cuboid.advice" }

function Advice.__tostring(advice)
  local lines = { ("%d facts, %s"):format(advice.facts.rows, sized(advice.facts.bytes)), "", "Cells that have facts:" }
  for _, list in ipairs { advice.dimensions, advice.pairs } do
    for _, item in ipairs(list) do
      lines[#lines + 1] = ("  %9.3g%%  %s: %d of %.0f"):format(
        item.density * 100,
        table.concat(item.dimensions, " x "),
        item.filled,
        item.possible
      )
    end
  end
  table.move(
    { "", #advice.summaries > 0 and "Summaries worth building:" or "No further summary is worth building." },
    1,
    2,
    #lines + 1,
    lines
  )
  for _, summary in ipairs(advice.summaries) do
    lines[#lines + 1] = ("  %10s  saves %4.1f%%  %s"):format(
      sized(summary.bytes),
      summary.saves * 100,
      listed(summary.fields)
    )
  end
  return table.concat(lines, "\n")
end

---@param cube cuboid.Cube
---@param keys { column: string }[]
---@return table<string, true> names of its other dimensions
local function all_but(cube, keys)
  local names = {}
  for _, axis in ipairs(cube.axes) do
    names[axis.name] = axis.name ~= keys[1].column and axis.name ~= keys[2].column or nil
  end
  return names
end

---@param cube cuboid.Cube
---@param ... cuboid.Axis
---@return table
local function density_of(cube, ...)
  local keys, possible = {}, 1.0
  for i, axis in ipairs { ... } do
    keys[i], possible = { column = axis.name }, possible * #derived.leaves_met(cube, axis)
  end
  local filled, query = 0, { cube = cube, scopes = {}, fields = {} }
  local rows = #keys > 1 and portions.cells_allowed(cube, 1)
  local parts = rows and portions.of(query, rows, { kept = all_but(cube, keys) })
  for _, scopes in ipairs(parts or { query.scopes }) do
    local frame <close> = core.group(cube.engine, layers.segments(cube), keys, nil, scopes)
    filled = filled + #frame
  end
  return {
    dimensions = check.names { ... },
    filled = filled,
    possible = possible,
    density = filled / math.max(possible, 1),
  }
end

---@param cube cuboid.Cube
---@param options { budget: number|string|nil }?
---@return table
function M.advise(cube, options)
  local budget = summarize.budget(cube, check.options(options, { budget = "number|string" }, "advise").budget)
  local size = derived.size(cube)
  local advice = { facts = { rows = size.rows, bytes = size.bytes }, dimensions = {}, pairs = {}, summaries = {} }
  for i, axis in ipairs(cube.axes) do
    advice.dimensions[i] = density_of(cube, axis)
    for j = 1, i - 1 do
      if #advice.pairs < MOST_PAIRS then table.insert(advice.pairs, density_of(cube, cube.axes[j], axis)) end
    end
  end
  for i, chosen in ipairs(advisor.choose(estimate.new(cube), budget)) do
    local rows, bytes = math.ceil(chosen.rows), math.ceil(chosen.bytes)
    advice.summaries[i] = { fields = check.names(chosen.fields), rows = rows, bytes = bytes, saves = chosen.saves }
  end
  return setmetatable(advice, Advice)
end

return M
