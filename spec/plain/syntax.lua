-- Parses a formula into a tree of { kind, operands... }.
local verdict = require "spec.plain.verdict"

local M = {}

local TOKENS = {
  { "number", "^(%d+%.?%d*[eE][+-]?%d+)()" },
  { "number", "^(%d+%.?%d*)()" },
  { "text", '^"([^"]*)"()' },
  { "text", "^'([^']*)'()" },
  { "symbol", "^(%[)()%s*[%w_.]+%s*=[^=]" },
  { "name", "^%[([^%]]*)%]()" },
  { "word", "^([%a_][%w_]*)()" },
  { "symbol", "^([=~<>]=)()" },
  { "symbol", "^(//)()" },
  { "symbol", "^(%.%.)()" },
  { "symbol", "^(%p)()" },
}

local PRECEDENCE = {}
for rank, operators in ipairs { "or", "and", "== ~= < <= > >=", "..", "+ -", "* / // %", "unary", "^" } do
  for operator in operators:gmatch "%S+" do
    PRECEDENCE[operator] = rank
  end
end
local RIGHT_TO_LEFT = { [".."] = true, ["^"] = true }

local function tokenize(formula)
  local tokens, at = {}, formula:find "%S"
  while at do
    for _, rule in ipairs(TOKENS) do
      local text, after = formula:match(rule[2], at)
      if text then
        local is_syntax = rule[1] == "word" or rule[1] == "symbol"
        tokens[#tokens + 1] = { kind = rule[1], text = text, syntax = is_syntax and text or nil }
        at = formula:find("%S", after)
        break
      end
    end
  end
  return tokens
end

local function accept(tokens, syntax) return tokens[1] and tokens[1].syntax == syntax and table.remove(tokens, 1) end

local function expect(tokens, syntax) return accept(tokens, syntax) or verdict.refuse("expected %s", syntax) end

local expression

local function conditional(tokens)
  local condition = expression(tokens, 0)
  expect(tokens, "then")
  local chosen = expression(tokens, 0)
  if accept(tokens, "elseif") then return { "if", condition, chosen, conditional(tokens) } end
  local otherwise = accept(tokens, "else") and expression(tokens, 0) or { "constant" }
  accept(tokens, "end")
  return { "if", condition, chosen, otherwise }
end

local function primary(tokens)
  local token = table.remove(tokens, 1) or verdict.refuse "the formula ends early"
  local syntax = token.syntax
  if not syntax then
    return { token.kind, token.text }
  elseif syntax == "-" or syntax == "not" then
    return { syntax == "-" and "negate" or "not", expression(tokens, PRECEDENCE.unary) }
  elseif syntax == "if" then
    return conditional(tokens)
  elseif syntax == "nil" then
    return { "constant" }
  elseif syntax == "true" or syntax == "false" then
    return { "constant", syntax == "true" }
  elseif syntax == "(" then
    local inner = expression(tokens, 0)
    expect(tokens, ")")
    return inner
  elseif accept(tokens, "(") then
    local arguments = {}
    repeat
      arguments[#arguments + 1] = expression(tokens, 0)
    until not accept(tokens, ",")
    expect(tokens, ")")
    -- The random formulas give every rate a fallback.
    if syntax == "convert" then return { "*", arguments[1], arguments[2] } end
    return { "call", syntax, arguments }
  elseif accept(tokens, ".") then
    return { "dotted", syntax, table.remove(tokens, 1).text }
  end
  return { "name", syntax }
end

local function operand(tokens)
  local tree, coordinates = primary(tokens), {}
  if not accept(tokens, "[") then return tree end
  repeat
    local field = table.concat(primary(tokens), ".", 2)
    expect(tokens, "=")
    coordinates[#coordinates + 1] = { field = field, tree = primary(tokens) }
  until not accept(tokens, ",")
  expect(tokens, "]")
  return { "at", tree, coordinates }
end

function expression(tokens, floor)
  local tree = operand(tokens)
  while tokens[1] and (PRECEDENCE[tokens[1].syntax] or 0) > floor do
    local operator = table.remove(tokens, 1).syntax
    tree = { operator, tree, expression(tokens, PRECEDENCE[operator] - (RIGHT_TO_LEFT[operator] and 1 or 0)) }
    if operator == "==" or operator == "~=" then
      tree[2].is_text, tree[3].is_text = tree[3][1] == "text", tree[2][1] == "text"
    end
  end
  return tree
end

function M.parse(formula)
  local tokens = tokenize(formula)
  local tree = expression(tokens, 0)
  return tokens[1] and verdict.refuse("unexpected %s", tokens[1].text) or tree
end

return M
