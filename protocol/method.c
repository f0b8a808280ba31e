#include "protocol/method.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void store(struct recipe *recipe, const struct param *param, union param_value value) {
    memcpy((char *)&recipe->params + param->offset, &value, sizeof value);
}

union param_value recipe_get(const struct recipe *recipe, const struct param *param) {
    union param_value value;
    memcpy(&value, (const char *)&recipe->params + param->offset, sizeof value);
    return value;
}

bool recipe_init(struct recipe *recipe, const char *method, struct error *error) {
    for (int id = 0; id < METHOD_COUNT; id++) {
        if (strcmp(methods[id].name, method) != 0)
            continue;
        *recipe = (struct recipe){.method = (enum method_id)id, .dtype = DTYPE_U8};
        for (size_t i = 0; i < methods[id].param_count; i++)
            store(recipe, &methods[id].params[i], methods[id].params[i].preset);
        return true;
    }
    return FAIL(error, ERROR_UNKNOWN_METHOD, "unknown method '%s'", method);
}

static const struct param *find_param(const struct recipe *recipe, const char *name) {
    const struct method *method = &methods[recipe->method];
    for (size_t i = 0; i < method->param_count; i++)
        if (strcmp(method->params[i].name, name) == 0)
            return &method->params[i];
    return NULL;
}

void param_join_words(const struct param *param, char text[PARAM_WORDS_SIZE]) {
    int length = 0;
    for (const char *const *word = param->words; *word; word++)
        length += snprintf(text + length, PARAM_WORDS_SIZE - (size_t)length, "%s%s",
                           length ? "|" : "", *word);
}

static bool refuse_text(const struct recipe *recipe, const char *name, const char *text,
                        struct error *error) {
    char shown[64];
    (void)snprintf(shown, sizeof shown, "'%.60s'", text);
    return recipe_refuse(recipe, name, shown, error);
}

bool recipe_refuse(const struct recipe *recipe, const char *name, const char *shown,
                   struct error *error) {
    const struct param *param = find_param(recipe, name);
    if (!param)
        return FAIL(error, ERROR_BAD_PARAMETER, "method %s has no parameter '%s'",
                    methods[recipe->method].name, name);
    if (param->kind == PARAM_FLAG)
        return FAIL(error, ERROR_BAD_PARAMETER, "%s must be true or false, not %s", name, shown);
    if (param->kind == PARAM_CHOICE) {
        char words[PARAM_WORDS_SIZE];
        param_join_words(param, words);
        return FAIL(error, ERROR_BAD_PARAMETER, "%s must be %s, not %s", name, words, shown);
    }
    if (param->kind == PARAM_REAL)
        return FAIL(error, ERROR_BAD_PARAMETER,
                    "%s must be a number strictly between %g and %g, not %s", name,
                    param->least.real, param->most.real, shown);
    return FAIL(error, ERROR_BAD_PARAMETER,
                "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not %s", name,
                param->least.integer, param->most.integer, shown);
}

bool recipe_set_real(struct recipe *recipe, const char *name, double value, struct error *error) {
    const struct param *param = find_param(recipe, name);
    if (param && param->kind == PARAM_REAL && value > param->least.real &&
        value < param->most.real) {
        store(recipe, param, (union param_value){.real = value});
        return true;
    }
    char shown[64];
    (void)snprintf(shown, sizeof shown,
                   param && param->kind == PARAM_REAL ? "%.15g" : "the floating-point value %.15g",
                   value);
    return recipe_refuse(recipe, name, shown, error);
}

bool recipe_set_integer(struct recipe *recipe, const char *name, uint64_t value,
                        struct error *error) {
    const struct param *param = find_param(recipe, name);
    if (param && param->kind == PARAM_REAL)
        return recipe_set_real(recipe, name, (double)value, error);
    if (param && param->kind != PARAM_CHOICE && value >= param->least.integer &&
        value <= param->most.integer) {
        store(recipe, param, (union param_value){.integer = value});
        return true;
    }
    char shown[32];
    (void)snprintf(shown, sizeof shown, "%" PRIu64, value);
    return recipe_refuse(recipe, name, shown, error);
}

bool recipe_set_flag(struct recipe *recipe, const char *name, bool value, struct error *error) {
    const struct param *param = find_param(recipe, name);
    return param && param->kind == PARAM_FLAG
               ? recipe_set_integer(recipe, name, value, error)
               : recipe_refuse(recipe, name, value ? "true" : "false", error);
}

bool recipe_set_word(struct recipe *recipe, const char *name, const char *word,
                     struct error *error) {
    const struct param *param = find_param(recipe, name);
    for (uint64_t i = 0; param && param->kind == PARAM_CHOICE && param->words[i]; i++) {
        if (strcmp(param->words[i], word) == 0) {
            store(recipe, param, (union param_value){.integer = i});
            return true;
        }
    }
    return refuse_text(recipe, name, word, error);
}

bool recipe_set_text(struct recipe *recipe, const char *name, const char *text,
                     struct error *error) {
    const struct param *param = find_param(recipe, name);
    char *end;
    if (param && param->kind == PARAM_CHOICE)
        return recipe_set_word(recipe, name, text, error);
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return recipe_set_flag(recipe, name, *text == 't', error);
    if (param && param->kind == PARAM_REAL) {
        /* The calling program's locale may have a decimal comma. */
        locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
        if (!plain)
            return FAIL_NO_MEMORY(error);
        double value = strtod_l(text, &end, plain);
        freelocale(plain);
        if (end != text && *end == '\0')
            return recipe_set_real(recipe, name, value, error);
    } else if (*text >= '0' && *text <= '9') {
        errno = 0;
        uint64_t value = strtoull(text, &end, 10);
        if (errno == 0 && *end == '\0')
            return recipe_set_integer(recipe, name, value, error);
    }
    return refuse_text(recipe, name, text, error);
}

bool recipe_check(const struct recipe *recipe, struct error *error) {
    const struct method *method = &methods[recipe->method];
    if ((method->input == INPUT_BYTES && recipe->dtype != DTYPE_U8) ||
        (method->input == INPUT_INTEGERS && !dtype_is_integer(recipe->dtype)))
        return FAIL(error, ERROR_BAD_PARAMETER, "%s takes %s, not %s", method->name,
                    method->input == INPUT_BYTES ? "bytes (u8)" : "integers",
                    dtype_name(recipe->dtype));
    return method->check(&recipe->params, error);
}

bool recipe_equal(const struct recipe *a, const struct recipe *b) {
    if (a->method != b->method || a->dtype != b->dtype)
        return false;
    const struct method *method = &methods[a->method];
    for (size_t i = 0; i < method->param_count; i++)
        if (recipe_get(a, &method->params[i]).integer != recipe_get(b, &method->params[i]).integer)
            return false;
    return true;
}
