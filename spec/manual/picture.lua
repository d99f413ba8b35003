-- Draws docs/repl.svg from a real session in a terminal: "$PWD/build/cuboid" run spec/manual/picture.lua
local files = require "spec.fixtures.files"
local shell = require "spec.fixtures.shell"
local terminals = require "spec.fixtures.terminal"

local COLUMNS, WIDTH, HEIGHT, MARGIN = 84, 8.4, 18, 16
local COLOURS = { plain = "#d8dee9", ["1"] = "#ffffff", ["2"] = "#8a93a3", ["31"] = "#f07178", ["36"] = "#5ccfe6" }
local UNSHOWN = { ".measures revenue", ".rows region", ".columns year" }
local SHOWN = { ".expand West", ".drill Geneva by category" }

local function session()
  local folder = shell.folder()
  folder:write("sales.csv", files.read "examples/cafes/sales.csv")
  local terminal = terminals.open(folder, "cuboid sales.csv", COLUMNS, 100)
  local function run(lines)
    for _, line in ipairs(lines) do
      terminal:enter(line)
    end
  end
  local opening = terminal:wait "cuboid>$" and terminal:screen("-e"):match "^(.-)\n[^\n]*Cuboid %d"
  run(UNSHOWN)
  terminal:enter ".bars"
  run(SHOWN)
  local rest = terminal:screen("-e"):match "\n([^\n]*cuboid> %.expand.*)\n"
  terminal:close()
  folder:remove()
  return "$ cuboid sales.csv\n" .. opening .. "\n\27[0;2m…\27[0m\n" .. rest
end

-- Blocks and rules are shapes, since fonts leave gaps between them.
local function shape(character, x, y, colour)
  local point = utf8.codepoint(character)
  local rectangle = '<rect x="%.1f" y="%g" width="%.1f" height="%g" fill="%s"/>'
  if character == "─" then return rectangle:format(x, y + HEIGHT / 2, WIDTH + 0.3, 1, colour) end
  if point < 0x2588 or point > 0x258F then return nil end
  return rectangle:format(x, y + 3, WIDTH * (0x2590 - point) / 8 + 0.3, HEIGHT - 5, colour)
end

local parts, row, colour = {}, 0, COLOURS.plain
for line in session():gmatch "[^\n]+" do
  local column = 0
  for text, codes in (line .. "\27[m"):gmatch "([^\27]*)\27%[([%d;]*)m" do
    local places, letters = {}, {}
    for character in text:gmatch(utf8.charpattern) do
      local x = MARGIN + column * WIDTH
      local drawn = shape(character, x, MARGIN + row * HEIGHT, colour)
      parts[#parts + 1], column = drawn, column + 1
      if not drawn and character ~= " " then
        places[#places + 1] = ("%.1f"):format(x)
        letters[#letters + 1] = ({ ["<"] = "&lt;", ["&"] = "&amp;" })[character] or character
      end
    end
    local element = '<text x="%s" y="%d" fill="%s">%s</text>'
    local y = MARGIN + row * HEIGHT + 13
    parts[#parts + 1] = letters[1] and element:format(table.concat(places, " "), y, colour, table.concat(letters))
    for code in codes:gmatch "%d+" do
      colour = COLOURS[code] or (code == "0" or code == "39" and colour == COLOURS["36"]) and COLOURS.plain or colour
    end
  end
  row = row + 1
end

local picture <close> = assert(io.open("docs/repl.svg", "w"))
local start = '<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" style="font: 14px monospace">\n'
picture:write(start:format(COLUMNS * WIDTH + 2 * MARGIN, row * HEIGHT + 2 * MARGIN))
picture:write('<rect width="100%" height="100%" rx="8" fill="#1c2128"/>\n', table.concat(parts, "\n"), "\n</svg>\n")
