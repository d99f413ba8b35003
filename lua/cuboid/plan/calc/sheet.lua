---A sheet is a set of formulas laid out for one frame: a column for each input, and then one for each equation.
local analysis = require "cuboid.formula.analysis"
local cells = require "cuboid.plan.cells"
local check = require "cuboid.schema.check"
local covers = require "cuboid.plan.calc.cover"
local cycles = require "cuboid.plan.calc.cycle"
local formula = require "cuboid.formula"
local order = require "cuboid.formula.order"
local reach = require "cuboid.plan.calc.reach"
local required = require "cuboid.plan.calc.required"
local trees = require "cuboid.formula.tree"

local M = {}

local IN_PERIOD = "\1in period"
local KEEPS_ONE_VALUE = { sum = true, min = true, max = true, avg = true }

---@class cuboid.Equation
---@field name string its column
---@field title string
---@field tree cuboid.Tree? over columns
---@field call function? of the columns that it needs, where it has no tree
---@field needs string[]
---@field required { name: string, title: string }[] those of its columns, if it also reads what is not required
---@field expression core.Expression?

---@class cuboid.Sheet
---@field cube cuboid.Cube
---@field at_leaves boolean
---@field recurrence cuboid.Recurrence? the one that is being run; its earlier periods are supplied from outside
---@field measures cuboid.Measure[] read together, as they are
---@field terms { name: string, node: cuboid.Tree }[]
---@field reads cuboid.Tree[] its terms and the formulas of those measures: all that could lead to another cube
---@field feedback { name: string, node: cuboid.Tree, source: string, shift: function? }[]
---@field period_mark string? a column that is supplied with those, and is empty at a stand-in or a parent's own leaf
---@field equations cuboid.Equation[]
---@field named table<string, cuboid.Equation|true> by column
---@field wanted table<cuboid.Recurrence, table<cuboid.Measure, true>> what it reads of each
---@field required cuboid.Requirements
---@field columns string[] those that it gives, once it is finished
---@field steps table[]
---@field stays_within_measures boolean? it has been found to have values only where its measures do
---@field under_member boolean a calculated member is applied after its measures' formulas
---@field blocks cuboid.Block[]
local Sheet = {}
Sheet.__index = Sheet

---@param name string
---@param title string
---@param tree cuboid.Tree resolved
---@return string column
function Sheet:equation(name, title, tree)
  if self.named[name] then return name end
  local equation = { name = name, title = title, needs = {}, required = {} }
  self.named[name], self.equations[#self.equations + 1] = equation, equation
  local function need(node)
    local column, behind = self:column(node, title), required.behind(self.cube, node, self.required)
    equation.needs[#equation.needs + 1] = column
    if behind then table.insert(equation.required, { name = column, title = behind.title }) end
    return trees.name(column)
  end
  equation.call = tree.op == "apply" and tree.call or nil
  for _, operand in ipairs(equation.call and tree or {}) do
    need(operand)
  end
  local function as_column(node) return (analysis.is_term(node) or node.rate and node ~= tree) and need(node) or nil end
  equation.tree = not equation.call and trees.rewrite(tree, as_column) or nil
  if #equation.required == #equation.needs or required.behind(self.cube, tree, self.required) then
    equation.required = {}
  end
  return name
end

---@param measure cuboid.Measure
---@param is_forced boolean? its formula is wanted, whatever its aggregate would make of one value
---@return string column
function Sheet:measure(measure, is_forced)
  local is_here = measure.at == "totals" and (is_forced or not self.under_member)
    or self.at_leaves and (is_forced or measure.is_in_cycle or KEEPS_ONE_VALUE[measure.aggregate])
  if measure.formula and is_here and (not measure.recurrence or measure.recurrence == self.recurrence) then
    return self:equation(measure.name .. "\1", measure.title, measure.formula)
  end
  local recurrence = measure.formula and is_here and measure.recurrence
  local key = recurrence and "\1cycle" .. recurrence[1].name or measure.name
  if not self.named[key] then
    self.named[key] = true
    if recurrence then
      self.wanted[recurrence] = {}
      local node = { op = "recurrence", recurrence = recurrence, wanted = self.wanted[recurrence] }
      table.insert(self.terms, { name = key, node = node })
    end
    if not recurrence then table.insert(self.measures, measure) end
  end
  if recurrence then self.wanted[recurrence][measure] = true end
  return recurrence and measure.name .. "\1" or key
end

---@param node cuboid.Tree
---@return boolean
function Sheet:is_feedback(node)
  local cube = self.cube
  for _, reference in ipairs(self.recurrence and node.op == "shift" and analysis.references(node[1], cube) or {}) do
    if reference.cube.base == cube.base and cube.measure_named[reference.name].recurrence == self.recurrence then
      return true
    end
  end
  return false
end

---@param node cuboid.Tree resolved
---@param title string of the formula that it is part of
---@return string column
function Sheet:column(node, title)
  if node.op == "measure" then return self:measure(self.cube.measure_named[node.name]) end
  if node.op == "shift" and node.back == 0 and self:is_feedback(node) then
    self.period_mark = IN_PERIOD
    return self:equation("\1" .. analysis.identity(node), title, trees.of("if", IN_PERIOD, node[1]))
  end
  if node.op == "equation" then
    return self:equation("\1member" .. node.name, node.equation.title, node.equation.tree)
  end
  local name = "\1" .. analysis.identity(node)
  if node.op == "apply" or not analysis.is_term(node) then
    return self:equation(name, node.name and node.op == "apply" and node.name or title, node)
  end
  if not self.named[name] then
    self.named[name] = true
    local term = { name = name, node = node }
    table.insert(self:is_feedback(node) and self.feedback or self.terms, term)
    term.source = self.feedback[#self.feedback] == term and self:column(node[1], title) or nil
  end
  return name
end

---@param held cuboid.Field[]
---@param inputs table<string, cuboid.Cover> for each column that is no equation's
---@return cuboid.Cover
function Sheet:cover(held, inputs)
  local found, is_growing = setmetatable({}, { __index = inputs }), true
  local function add(name, more)
    local before = found[name] or covers.NOWHERE
    found[name] = covers.union { before, more }
    return found[name] ~= before
  end
  while is_growing do
    is_growing = false
    for _, block in ipairs(self.blocks) do
      local seeded = block.multiplies and cycles.outside_inputs(block)
      for _, equation in ipairs(block) do
        local function of_name(name)
          local is_supposed = name == IN_PERIOD or equation.tree and check.index_of(equation.required, name)
          return is_supposed and covers.EVERYWHERE or found[name] or covers.NOWHERE
        end
        local tree = equation.tree or #equation.needs > 0 and trees.join("+", equation.needs) or { op = "nil" }
        tree = seeded and trees.of("+", tree, seeded) or tree
        is_growing = add(equation.name, covers.of(tree, of_name, held)) and block.is_cycle or is_growing
      end
    end
    for _, feedback in ipairs(self.feedback) do
      is_growing = add(feedback.name, found[feedback.source] or covers.NOWHERE) or is_growing
    end
  end
  local wanted = {}
  for i, name in ipairs(self.columns) do
    wanted[i] = found[name] or covers.NOWHERE
  end
  return covers.union(wanted)
end

---@param equation cuboid.Equation
---@return core.Expression
function Sheet:compiled(equation)
  equation.expression = equation.expression or formula.compile(self.cube.engine, equation.tree, equation.title)
  return equation.expression
end

---@param query cuboid.Query
---@param frame core.Frame
---@param block cuboid.Block
---@return core.Frame
function Sheet:solve(query, frame, block)
  local names, expressions, titles = check.names(block), {}, {}
  for i, equation in ipairs(block) do
    if equation.call then
      check.fail("%s is a Lua function in a simultaneous cycle; write it as a formula", equation.title)
    end
    expressions[i], titles[i] = self:compiled(equation), equation.title:match '"[^\n]-"' or equation.title
  end
  local solved, unsolved = frame:solve(names, expressions, block.multiplies)
  if unsolved then
    check.fail(
      "the equations of %s do not converge %s; check that they have a solution",
      table.concat(titles, ", "),
      cells.describe(query.fields, frame, unsolved)
    )
  end
  return solved
end

---Plain equations that follow each other run as one stretch, which stores only what is needed after it.
---@param wanted string[]
function Sheet:finish(wanted)
  self.blocks = order.blocks(self.equations, function(equation)
    local needed = {}
    for _, name in ipairs(equation.needs) do
      needed[#needed + 1] = type(self.named[name]) == "table" and self.named[name] or nil
    end
    return needed
  end)
  local steps, stretch_of, kept = {}, {}, {}
  for _, block in ipairs(self.blocks) do
    block.multiplies = cycles.multiplies_unknowns(block)
    local first, last = block[1], steps[#steps]
    if block.is_cycle or first.call or first.required[1] then
      steps[#steps + 1] = block
    else
      if not (last and last.names) then steps[#steps + 1] = { names = {}, expressions = {}, kept = kept } end
      stretch_of[first.name] = steps[#steps]
      table.insert(steps[#steps].names, first.name)
      table.insert(steps[#steps].expressions, self:compiled(first))
    end
  end
  for _, equation in ipairs(self.equations) do
    for _, name in ipairs(equation.needs) do
      kept[name] = kept[name] or stretch_of[name] ~= stretch_of[equation.name]
    end
  end
  for _, name in ipairs(wanted) do
    kept[name] = true
  end
  self.reads = reach.formulas_of(self.measures)
  for _, term in ipairs(self.terms) do
    self.reads[#self.reads + 1] = term.node.op ~= "attribute" and term.node or nil
  end
  self.columns, self.steps = wanted, steps
end

---@param query cuboid.Query
---@param frame core.Frame with every input
---@return core.Frame frame with its columns too
function Sheet:run(query, frame)
  for i, step in ipairs(self.steps) do
    local _ <close> = i > 1 and frame or nil -- the step before's, which would wait for the collector
    local first = step[1]
    if step.names then
      frame = frame:run(step.names, step.expressions, step.kept)
    elseif step.is_cycle then
      frame = self:solve(query, frame, step)
    elseif first.call then
      self.cube.workspace.calls = self.cube.workspace.calls + 1
      frame = frame:call(first.name, first.needs, first.call, first.title)
    else
      frame = frame:compute(first.name, self:compiled(first))
    end
    for _, equation in ipairs(step) do
      if equation.required[1] then required.check(query, frame, equation) end
    end
  end
  return frame
end

---@param cube cuboid.Cube
---@param at_leaves boolean
---@param under_member boolean
---@return cuboid.Sheet
function M.new(cube, at_leaves, under_member)
  local sheet = {
    cube = cube,
    at_leaves = at_leaves,
    under_member = under_member,
    measures = {},
    terms = {},
    feedback = {},
    equations = {},
    named = {},
    wanted = {},
    required = {},
  }
  return setmetatable(sheet, Sheet)
end

return M
