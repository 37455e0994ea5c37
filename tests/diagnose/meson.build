programs = ['log_causes', 'log_commands', 'log_steps', 'injected', 'trace_causes', 'trace_doubts']
