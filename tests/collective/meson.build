programs = ['census', 'closed_forms', 'double_tree', 'fidelity']
