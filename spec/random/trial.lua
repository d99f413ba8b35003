-- Takes the engine through a model's story in one setup, and describes the first thing that it gets wrong.
local dice_from = require("spec.random.dice").new
local difference = require "spec.random.difference"
local filing = require "spec.random.filing"
local json = require "dkjson"
local lists = require "spec.plain.lists"
local source = require "spec.random.source"

---`cases` counts the questions that have been compared; one that is asked twice counts once.
local M = { cases = 0 }

local function evaluate(trial, lua)
  return assert((trial.setup.load or load)(source.PRELUDE .. "local ws = ... return " .. lua, "=model"))(trial.ws)
end

local function holds_a_value(record)
  for _, value in pairs(record) do
    if type(value) == "number" then return true end
  end
end

local function check_export(grid, records)
  local exported = json.decode(grid:json())
  assert(#exported == #records, "the JSON has another number of records")
  for i, record in ipairs(records) do
    for name, value in pairs(record) do
      local is_same = exported[i][name] == value or math.type(value) == "float" and exported[i][name] + 0.0 == value
      assert(is_same, ("the JSON has another %s in record %d"):format(name, i))
      exported[i][name] = nil
    end
    assert(not next(exported[i]), ("the JSON has more in record %d"):format(i))
  end
end

local function records_for(trial, question)
  local result = evaluate(trial, question.lua)
  if question.method == "get" then return { { [question.measure] = result } } end
  local records = result:records()
  assert(#result == #records, "#grid is not the number of records")
  if trial.setup.exports then check_export(result, records) end
  return question.method == "facts" and lists.filter(records, holds_a_value) or records
end

local function ask(trial, questions)
  M.cases = M.cases + #questions
  if trial.setup.repeats then questions = trial.dice:shuffled(lists.join(questions, questions)) end
  for _, question in ipairs(questions) do
    trial.doing = ("print(%s)"):format(question.lua)
    local problem = difference.first(question.answer, records_for(trial, question))
    if problem then error(problem, 0) end
    -- An earlier question can matter only through what the engine remembers.
    trial.script[#trial.script + 1] = (trial.setup.repeats or trial.setup.after_load) and question.lua or nil
  end
end

---What the manual refuses, the engine must. What it leaves open may have any answer, or an error meant for users.
local function ask_unanswered(trial, questions)
  for _, question in ipairs(questions) do
    trial.doing = ("print(%s)"):format(question.lua)
    local is_answered, message = pcall(evaluate, trial, question.lua)
    if is_answered and question.verdict == "refused" then error("it was not refused: " .. question.message, 0) end
    if not is_answered and (message:find "cuboid/.*%.lua:%d+:" or message:find "the frame has") then
      error(message, 0)
    end
  end
end

local function perform(trial, lua, expected)
  lua = trial.path and filing.statement(lua) or lua
  trial.doing = "_ = " .. lua
  local report = evaluate(trial, lua)
  local answer = { records = { expected }, tolerances = { {} }, fields = {} }
  local problem = expected and difference.first(answer, { report })
  if problem then error("the load's report, " .. problem, 0) end
  table.insert(trial.script, trial.doing)
  if trial.setup.after_step then trial.setup.after_step(trial) end
end

local function live_through(trial, model)
  for _, step in ipairs(model.steps) do
    if step.questions then
      ask(trial, step.questions)
      ask_unanswered(trial, step.unanswered or {})
    else
      perform(trial, step.lua, step.report)
      local after_load = step.names and trial.setup.after_load
      for _, follow_up in ipairs(after_load and after_load(trial.dice, step.names) or {}) do
        perform(trial, follow_up)
      end
    end
  end
  if trial.path then filing.finish(trial) end
end

---The script is left behind on purpose.
local function describe_failure(trial, seed, problem)
  local path = ("build/seed-%d-%s.lua"):format(seed, trial.setup.name)
  local file = assert(io.open(path, "w"))
  file:write(source.PRELUDE, table.concat(trial.script, "\n"), "\n", trial.doing, "\n")
  file:close()
  return table.concat({
    ("seed %d, setup %s"):format(seed, trial.setup.name),
    #trial.doing > 1500 and trial.doing:sub(1, 500) .. " ... " .. trial.doing:sub(-500) or trial.doing,
    tostring(problem),
    ("again:    SEEDS=%d-%d SETUP=%s, with the same spec"):format(seed, seed, trial.setup.name),
    "by itself: build/cuboid run " .. path,
  }, "\n")
end

---@return string? failure
function M.run(model, setup)
  local opening = ("cuboid.open(%s, %s)"):format(setup.after_step and "path" or "nil", source.value(setup.options))
  local trial = { setup = setup, dice = dice_from(-model.seed), opening = opening }
  trial.script = { "local path, other = os.tmpname()", "local ws = " .. opening }
  trial.ws = setup.after_step and filing.open(trial) or evaluate(trial, opening)
  local ok, problem = pcall(live_through, trial, model)
  return not ok and describe_failure(trial, model.seed, problem) or nil
end

return M
