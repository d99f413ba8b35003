-- Runs the `console` blocks of the manual beside examples/cafes/sales.csv. A line after "$ " is for the shell, and the
-- lines after "cuboid> " that follow it are its input. Where any output follows a line, it must be all of it.
local files = require "spec.fixtures.files"
local shell = require "spec.fixtures.shell"

local MARK = "<next>"

local function runs_in(page)
  local runs = {}
  for block in page:gmatch "\n```console\n(.-\n)```" do
    for line in block:gmatch "([^\n]*)\n" do
      local command, entry, run = line:match "^%$ (.*)", line:match "^cuboid> (.*)", runs[#runs]
      if command then
        runs[#runs + 1] = { { typed = command, shown = "" } }
      elseif entry then
        run[#run + 1] = { typed = entry, shown = "" }
      else
        run[#run].shown = run[#run].shown .. line .. "\n"
      end
    end
  end
  return runs
end

describe("the console sessions", function()
  for _, path in ipairs { "docs/tutorial.md", "docs/repl.md", "docs/command.md" } do
    it("are right in " .. path, function()
      local folder = shell.folder()
      finally(function() folder:remove() end)
      folder:write("sales.csv", files.read "examples/cafes/sales.csv")
      for _, run in ipairs(runs_in(files.read(path))) do
        local input = {}
        for i = 2, #run do
          input[i - 1] = ('print "%s"\n%s\n'):format(MARK, run[i].typed)
        end
        folder:write("input", table.concat(input))
        local result = folder:run(("{ %s; } <input 2>&1"):format(run[1].typed))
        assert.equal(0, result.status, result.out)
        local outputs = (result.out .. MARK .. "\n"):gmatch("(.-)" .. MARK .. "\n")
        for _, step in ipairs(run) do
          local output = outputs()
          if step.shown ~= "" then assert.equal(step.shown, output, step.typed) end
        end
      end
    end)
  end
end)
