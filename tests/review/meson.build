programs = ['answers', 'audit', 'commands', 'what_if']
