-- Runs the `lua` blocks of each page in turn. A `text` block that comes straight after one is what it must print.
local files = require "spec.fixtures.files"

local function pages()
  local listing <close> = assert(io.popen "ls *.md docs/*.md 2>/dev/null")
  local paths = {}
  for path in listing:lines() do
    paths[#paths + 1] = path
  end
  return paths
end

local function examples_in(page)
  local examples, previous_end = {}, nil
  for start, language, body, finish in page:gmatch "()\n```(%w*)\n(.-\n)```()" do
    if language == "lua" then
      -- Blank lines in front make an error name the line of the page.
      examples[#examples + 1] = { code = page:sub(1, start):gsub("[^\n]", "") .. "\n" .. body }
    elseif language == "text" and previous_end and not page:sub(previous_end, start):find "%S" then
      examples[#examples].output = body
    end
    previous_end = language == "lua" and finish or nil
  end
  return examples
end

local function without_trailing_space(text) return (text:gsub("[ \t]+\n", "\n"):gsub("\n+$", "")) end

---The blocks of a page make one chunk, so that each sees the locals of those before it.
local function as_one_chunk(examples)
  local chunk = ""
  for _, example in ipairs(examples) do
    local _, lines_so_far = chunk:gsub("\n", "")
    chunk = chunk .. example.code:sub(lines_so_far + 1) .. "end_of_example();"
  end
  return chunk
end

local function outputs_of(path, examples)
  local outputs, printed = {}, {}
  local environment = setmetatable({}, { __index = _G })
  function environment.print(...)
    local values = table.pack(...)
    for i = 1, values.n do
      values[i] = tostring(values[i])
    end
    printed[#printed + 1] = table.concat(values, "\t") .. "\n"
  end
  function environment.end_of_example()
    outputs[#outputs + 1], printed = table.concat(printed), {}
  end
  assert(load(as_one_chunk(examples), "@" .. path, "t", environment))()
  return outputs
end

describe("the manual", function()
  for _, path in ipairs(pages()) do
    local examples = examples_in(files.read(path))
    if #examples > 0 then
      it("is right in " .. path, function()
        local outputs = outputs_of(path, examples)
        assert.equal(#examples, #outputs)
        for i, example in ipairs(examples) do
          if example.output then
            assert.equal(without_trailing_space(example.output), without_trailing_space(outputs[i]))
          end
        end
      end)
    end
  end
end)
