-- For wrk: asks for /good/TOKEN, and counts the responses that show a trace of another request.
local threads = {}
function setup(thread) table.insert(threads, thread) end
function init() sent, wrong = 0, 0 end

function request()
  sent = sent + 1
  return "GET /good/" .. sent .. " HTTP/1.1\r\nHost: example.com\r\n\r\n"
end

function response(status, headers, body)
  local token = headers["X-Token"] or "none"
  if status ~= 200 or body ~= token .. " " .. token .. " 111" then wrong = wrong + 1 end
end

function done() print("Wrong: " .. threads[1]:get("wrong")) end
