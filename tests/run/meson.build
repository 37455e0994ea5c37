programs = ['advice', 'explanation', 'fabric', 'fabric_lessons', 'host_link', 'jobs', 'late_gathers', 'no_effect', 'split_experts']
