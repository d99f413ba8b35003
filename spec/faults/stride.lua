-- The step from one injected fault to the next: 1, or `sanitized` under sanitizers, unless FAULT_STRIDE says.
return function(sanitized) return tonumber(os.getenv "FAULT_STRIDE" or arg[-2]:find "sanitize" and sanitized or 1) end
