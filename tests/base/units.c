#include "base/units.h"

#include <math.h>

#include "support/support.h"

TEST(reads_quantities_in_base_units)
{
    static const struct {
        RyUnit unit;
        const char *text;
        double value;
    } CASES[] = {
        {RY_UNIT_COUNT, "16_384", 16384},
        {RY_UNIT_COUNT, "15T", 15e12},
        {RY_UNIT_COUNT, "1.5e13", 15e12},
        {RY_UNIT_COUNT, "70.6B", 70600000000},
        {RY_UNIT_FRACTION, "5%", 0.05},
        {RY_UNIT_RATIO, "4:1", 4},
        {RY_UNIT_RATIO, "1:4", 4},
        {RY_UNIT_RATIO, "3 : 2", 1.5},
        {RY_UNIT_BYTES, "14GB", 14e9},
        {RY_UNIT_BYTES, "8GiB", 8.0 * 1024 * 1024 * 1024},
        {RY_UNIT_BYTES, "8Gb", 8e9 / 8},
        {RY_UNIT_BYTES, "0", 0},
        {RY_UNIT_RATE, "400Gbps", 400e9 / 8},
        {RY_UNIT_RATE, "400 Gb/s", 400e9 / 8},
        {RY_UNIT_RATE, "400\u00a0gbps", 400e9 / 8},
        {RY_UNIT_RATE, "50GB/s", 50e9},
        {RY_UNIT_TIME, "10ms", 0.01},
        {RY_UNIT_TIME, "2\u00b5s", 2e-6},
        {RY_UNIT_TIME, "60d", 60 * 24 * 3600},
        {RY_UNIT_FLOPS, "989TFLOP/s", 989e12},
        {RY_UNIT_POWER, "1.2kW", 1200},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        double value = -1;
        assert_true(ry_units_parse(CASES[i].unit, CASES[i].text, &value, NULL));
        assert_close(value, CASES[i].value, 0);
    }
}

TEST(refuses_doubtful_quantities_with_the_reason)
{
    static const struct {
        RyUnit unit;
        const char *text, *reason;
    } CASES[] = {
        {RY_UNIT_RATE, "400", "needs a unit"},
        {RY_UNIT_RATE, "400gb/s", "bits or bytes"},
        {RY_UNIT_RATE, "400GBPS", "bits or bytes"},
        {RY_UNIT_RATE, "400GB", "no known unit"},
        {RY_UNIT_BYTES, "14gb", "bits or bytes"},
        {RY_UNIT_TIME, "10m", "no known unit"},
        {RY_UNIT_TIME, "-1s", "negative"},
        {RY_UNIT_COUNT, "1,024", "comma"},
        {RY_UNIT_COUNT, "1 024", "'1 024' is not a whole number"},
        {RY_UNIT_COUNT, "8GPUs", "'8GPUs' is not a whole number"},
        {RY_UNIT_COUNT, "1.5", "whole number"},
        {RY_UNIT_COUNT, "0x10", "whole number"},
        {RY_UNIT_COUNT, "", "whole number"},
        {RY_UNIT_COUNT, "\xff", "UTF-8"},
        {RY_UNIT_NUMBER, "nan", "not a number"},
        {RY_UNIT_NUMBER, "1e999", "limit"},
        {RY_UNIT_RATIO, "4:0", "ratio"},
        {RY_UNIT_RATIO, "0.5", "ratio"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        double value = 0;
        assert_false(ry_units_parse(CASES[i].unit, CASES[i].text, &value, &error));
        assert_contains(error->message, CASES[i].reason);
    }
}

TEST(exact_text_reads_back_bit_for_bit)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; i < 9000; i++) {
        RyUnit unit = i % RY_UNITS;
        double value = pow(10, g_rand_double_range(random, -9, 15));
        if (unit == RY_UNIT_COUNT || unit == RY_UNIT_RATIO)
            value = unit == RY_UNIT_COUNT ? round(value) : 1 + value;
        double again = -1;
        assert_true(ry_units_parse(unit, ry_units_exact(unit, value).text, &again, NULL));
        assert_memory_equal(&again, &value, sizeof value);
    }
    assert_string_equal(ry_units_exact(RY_UNIT_BYTES, 50 << 20).text, "50MiB");
    assert_string_equal(ry_units_exact(RY_UNIT_BYTES, 50e6).text, "50MB");
}

TEST(shows_a_few_digits)
{
    assert_string_equal(RY_COUNT_TEXT(1234567), "1,234,567");
    assert_string_equal(RY_TIME_TEXT(0.01234), "12.3 ms");
    assert_string_equal(RY_TIME_TEXT(2), "2.000 s");
    assert_string_equal(RY_BYTES_TEXT(999.9e6), "1 GB");
    assert_string_equal(RY_PERCENT_TEXT(0.4567), "45.7%");
    assert_string_equal(ry_units_show_large(70.55e9 + 1).text, "70.6B");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_quantities_in_base_units),
        cmocka_unit_test(refuses_doubtful_quantities_with_the_reason),
        cmocka_unit_test(exact_text_reads_back_bit_for_bit),
        cmocka_unit_test(shows_a_few_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
