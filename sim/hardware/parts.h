/* The switches, cables and transceivers of one tier. */
#pragma once

#include <glib.h>

/* Transceivers made for a data hall, such as 400GBASE-FR4, reach no further. */
#define RY_HALL_REACH_M 2000.0

/* The cables of a tier are those that lead up into it, and any inside it. */
typedef struct {
    guint64 switches, cables;
    guint64 copper_cables;
    guint64 optics, long_haul_optics; /* transceivers; the second are among the first */
    double long_haul_m;               /* of fibre, for each port that it serves */
    guint ports;                      /* the most that one switch uses */
    guint extra_layers;               /* of switches, where one layer has too few ports */
} RyTierParts;
