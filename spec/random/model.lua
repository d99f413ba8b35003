-- A seed's story: definitions, then loads and changes to dimensions with questions after each. The plain evaluator
-- lives through it as it is made up, and its answers are kept for every setup of the engine.
-- A step is { lua = statement, report = what it returns?, names = those of the cube that it loads? } or
-- { questions, unanswered = those that the evaluator declined }.
local contrast = require "spec.plain.contrast"
local cubes = require "spec.random.cubes"
local dice_from = require("spec.random.dice").new
local dimensions = require "spec.random.dimensions"
local features = require "spec.random.features"
local formulas = require "spec.random.formulas"
local lists = require "spec.plain.lists"
local loads = require "spec.random.loads"
local members = require "spec.random.members"
local mixture = require "spec.random.mixture"
local plain = require "spec.plain.workspace"
local plans = require "spec.random.plans"
local requests = require "spec.random.requests"
local source = require "spec.random.source"
local verdict = require "spec.plain.verdict"
local whatif = require "spec.random.whatif"

local M = {}

local function add_statement(model, receiver, method, arguments)
  table.insert(model.steps, { lua = source.call(receiver, method, arguments) })
  return model.steps[#model.steps]
end

local function define_aggregators(model)
  for _, aggregator in ipairs(plans.AGGREGATORS) do
    model.workspace:aggregator(aggregator.name, assert(load("return " .. aggregator.source))())
    add_statement(model, "ws", "aggregator", { aggregator.name, { lua = aggregator.source } })
  end
end

local function define_dimension(dice, model, index)
  local made = (model.has_formulas and dimensions.small or dimensions.new)(dice, index, model.is_large)
  local dimension = model.workspace[made.method](model.workspace, made.name, made.definition)
  local default = dice:chance(made.definition.members and 50 or 8) and dice:pick(dimension.members)
  -- A later move could make a repeated key mean another member.
  if default and (dimension.is_parent_child or not made.change and #dimension.by_key[default.key] == 1) then
    made.definition.default, dimension.definition.default = default.key, default.key
  end
  add_statement(model, "ws", made.method, { made.name, made.definition })
  table.insert(model.dimensions, dimension)
  model.changeable[#model.changeable + 1] = made.change and made
end

local function define_cube(dice, model, name)
  local definition = cubes.new(dice, model.dimensions)
  -- Only a plain sum can be spread.
  if model.has_writes then
    definition.plan, definition.measures[1] = nil, { "m1" }
  end
  table.insert(model.cubes, model.workspace:cube(name, definition))
  loads.prepare(dice, model.cubes[#model.cubes], model.is_large, model.has_formulas or model.has_writes)
  add_statement(model, "ws", "cube", { name, definition })
end

local function load_facts(dice, model, cube, count)
  local made = loads.new(dice, cube, count, model.loads_once)
  local report = cube:load(made.rows, made.options)
  made.options.rejects = made.options.rejects and { lua = "files.path()" }
  local arguments = { source.rows(made.rows, made.form), made.options }
  local step = add_statement(model, "ws.cubes." .. cube.name, "load", arguments)
  step.report, step.cube, step.names, step.made = report, cube, cubes.names(cube), made
  if model.loads_once then model.loads_once(step) end
end

local function is_coarse(model, name)
  for _, cube in ipairs(model.cubes) do
    for _, view in ipairs(cube.views) do
      if view.name == name and view.grain ~= view.dimension.leaf_level then return true end
    end
  end
  return false
end

---@return function again makes the same change
local function change_dimension(dice, model)
  local made = dice:pick(model.changeable)
  local rows = made and made.change(is_coarse(model, made.name)) or {}
  local function change()
    if #rows > 0 then
      model.workspace.dimensions[made.name]:load(rows)
      add_statement(model, "ws.dimensions." .. made.name, "load", { rows })
    end
  end
  change()
  return change
end

---@return string lua
---@return function answer
local function put_question(dice, model, name, request)
  local scenario = model.scenarios and dice:pick(model.scenarios)
  if not scenario then
    local cube = model.workspace.cubes[name]
    local function answer() return cube[request.method](cube, table.unpack(request.arguments)) end
    return source.call("ws.cubes." .. name, request.method, request.arguments), answer
  elseif request.method == "query" and model.scenarios[2] and dice:chance(20) then
    local sides, query = dice:sample(model.scenarios, dice:between(2, 3)), lists.with(request.arguments[1])
    query.empty, query.having, query.order, query.top = nil, nil, nil, nil
    query.scenarios, query.differences = lists.pluck(sides, "name"), dice:chance(50)
    local lua = source.call(source.cube(scenario, name), "query", { query })
    return lua, function() return contrast.query(sides, name, query) end
  elseif request.method == "query" and scenario.parent and dice:chance(15) then
    return source.call(source.scenario(scenario), "diff", { name }), function() return contrast.diff(scenario, name) end
  end
  return source.call(source.cube(scenario, name), request.method, request.arguments),
    function()
      local cube = scenario:read().cubes[name]
      return cube[request.method](cube, table.unpack(request.arguments))
    end
end

---Some earlier requests come again, since stale answers hide behind repeated ones.
local function ask_questions(dice, model, count)
  mixture.detach_lost_sources(model)
  local candidates, questions, unanswered = dice:sample(model.asked, (count or model.is_large) and 2 or 4), {}, {}
  for _ = 1, count or model.is_large and 6 or 12 do
    local cube = dice:pick(model.cubes)
    local request = requests.new(dice, cube)
    members.mention(dice, cube, request)
    table.insert(candidates, { cube = cube, request = request })
  end
  for _, candidate in ipairs(candidates) do
    local request = candidate.request
    local lua, find_answer = put_question(dice, model, candidate.cube.name, request)
    local answer, declined = verdict.try(find_answer)
    if answer then
      table.insert(questions, { lua = lua, method = request.method, measure = request.arguments[1], answer = answer })
      table.insert(model.asked, candidate)
    else
      table.insert(unanswered, lists.with(declined, "lua", lua))
    end
  end
  table.insert(model.steps, { questions = questions, unanswered = unanswered })
end

local function row_count(dice, model)
  return model.is_large and dice:between(1000, 3000) or dice:pick { 1, 5, 20, 40, 40, 80, 80, 200 }
end

local function tell(dice, model)
  model.workspace = plain.open()
  model.steps, model.dimensions, model.changeable, model.cubes, model.asked = {}, {}, {}, {}, {}
  if features.aggregators then define_aggregators(model) end
  for index = 1, dice:pick(model.has_formulas and { 1, 2, 2, 2, 3, 3 } or { 1, 2, 2, 3, 3, 3, 4, 4, 6 }) do
    define_dimension(dice, model, index)
  end
  for _, name in ipairs(lists.head({ "sales", "budget" }, model.has_formulas and 2 or dice:pick { 1, 1, 2 })) do
    define_cube(dice, model, name)
  end
  if dice:chance(10) then ask_questions(dice, model) end
  for _, cube in ipairs(model.cubes) do
    load_facts(dice, model, cube, row_count(dice, model))
  end
  if model.has_formulas then formulas.define(dice, model) end
  if model.has_writes then
    local story = {
      ask = function(count) ask_questions(dice, model, count) end,
      load = function() load_facts(dice, model, dice:pick(model.cubes), dice:pick { 1, 5, 20, 40 }) end,
      move = function() return change_dimension(dice, model) end,
    }
    function story.interrupt() return model.is_mixed and mixture.interrupt(dice, model, story) end
    whatif.tell(dice, model, story)
    return model
  end
  ask_questions(dice, model)
  if model.loads_once then return model end
  for _ = 1, dice:between(1, model.is_large and 2 or 4) do
    if model.changeable[1] and dice:chance(45) then
      change_dimension(dice, model)
    else
      load_facts(dice, model, dice:pick(model.cubes), row_count(dice, model))
    end
    formulas.change(dice, model)
    ask_questions(dice, model)
  end
  return model
end

---With `loads_once`, the base stays as its first loads leave it, so that a database can stand in for them.
---It is called with the step of each.
function M.new(seed, loads_once)
  local model = { seed = seed, is_large = seed % 20 == 0, loads_once = loads_once }
  model.has_formulas = features.formulas and seed % 2 == 1
  model.has_writes = features.writes and seed % 3 == 1 and not model.is_large
  return tell(dice_from(seed), model)
end

---A story with scenarios in which the model also changes, and SQLite databases come and go.
function M.mixed(seed)
  local model = { seed = seed, is_mixed = true, has_writes = true, has_formulas = features.formulas and seed % 4 ~= 0 }
  return tell(dice_from(seed + (1 << 32)), model)
end

return M
