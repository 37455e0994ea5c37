sources += files('capacity_json.c', 'capacity_text.c', 'conclusion.c', 'premises.c')
