#include <assert.h>
#include <msgpack.h>
#include <string.h>

#include "protocol/message.h"
#include "protocol/method.h"
#include "protocol/placement.h"
#include "protocol/schema.h"

struct sink {
    uint8_t *bytes;
    size_t used;
};

static int append(void *context, const char *bytes, size_t size) {
    struct sink *sink = context;
    assert(sink->used + size <= MESSAGE_ENCODED_LIMIT);
    memcpy(sink->bytes + sink->used, bytes, size);
    sink->used += size;
    return 0;
}

static void pack_text(msgpack_packer *packer, const char *text) {
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

/* Messages quote clients' bytes and may be cut short, but a msgpack string must be UTF-8. */
static void pack_as_ascii(msgpack_packer *packer, const char *text) {
    msgpack_pack_str(packer, strlen(text));
    for (; *text; text++)
        msgpack_pack_str_body(packer, *text >= ' ' && *text <= '~' ? text : "?", 1);
}

static void pack_flag(msgpack_packer *packer, bool flag) {
    (flag ? msgpack_pack_true : msgpack_pack_false)(packer);
}

static void pack_params(msgpack_packer *packer, const struct recipe *recipe) {
    const struct method *method = &methods[recipe->method];
    msgpack_pack_map(packer, method->param_count);
    for (size_t i = 0; i < method->param_count; i++) {
        const struct param *param = &method->params[i];
        pack_text(packer, param->name);
        if (param->kind == PARAM_REAL)
            msgpack_pack_double(packer, recipe_get(recipe, param).real);
        else if (param->kind == PARAM_FLAG)
            pack_flag(packer, recipe_get(recipe, param).integer);
        else if (param->kind == PARAM_CHOICE)
            pack_text(packer, param->words[recipe_get(recipe, param).integer]);
        else
            msgpack_pack_uint64(packer, recipe_get(recipe, param).integer);
    }
}

static void pack_value(msgpack_packer *packer, const struct message *message,
                       const struct field *field) {
    const void *value = (const char *)message + field->offset;
    char placement[PLACEMENT_NAME_SIZE];
    switch (field->kind) {
    case FIELD_NUMBER:
        msgpack_pack_uint64(packer, *(const uint64_t *)value);
        break;
    case FIELD_FLAG:
        pack_flag(packer, *(const bool *)value);
        break;
    case FIELD_TEXT:
        pack_as_ascii(packer, value);
        break;
    case FIELD_BYTES:
        msgpack_pack_bin_with_body(packer, value, field->size);
        break;
    case FIELD_CHOICE:
        pack_text(packer, field->choices[*(const unsigned *)value]);
        break;
    case FIELD_METHOD:
        pack_text(packer, methods[message->recipe.method].name);
        break;
    case FIELD_DTYPE:
        pack_text(packer, dtype_name(message->recipe.dtype));
        break;
    case FIELD_PARAMS:
        pack_params(packer, &message->recipe);
        break;
    case FIELD_PLACEMENT:
        placement_name(message->device, placement);
        pack_text(packer, placement);
        break;
    case FIELD_ERROR:
        pack_text(packer, error_name(message->error.code));
        break;
    case FIELD_RETRYABLE:
        pack_flag(packer, error_is_retryable(message->error.code));
        break;
    }
}

static bool holds_default(const struct message *message, const struct field *field) {
    static const char zeros[sizeof *message];
    if (field->kind == FIELD_PLACEMENT)
        return message->device == PLACE_AUTO;
    size_t size = field->kind == FIELD_TEXT ? 1 : field->size;
    return memcmp((const char *)message + field->offset, zeros, size) == 0;
}

size_t message_encode(const struct message *message, uint32_t payload_size,
                      uint8_t frame[MESSAGE_ENCODED_LIMIT]) {
    uint64_t keys = schema_ops[message->op].required;
    for (int key = 0; key < KEY_LIMIT; key++)
        if ((schema_ops[message->op].optional & KEY_BIT(key)) &&
            !holds_default(message, &schema_fields[key]))
            keys |= KEY_BIT(key);

    struct sink sink = {frame, sizeof(struct frame_prefix)};
    msgpack_packer packer;
    msgpack_packer_init(&packer, &sink, append);
    msgpack_pack_map(&packer, (size_t)__builtin_popcountll(keys));
    for (int key = 0; key < KEY_LIMIT; key++) {
        if (keys & KEY_BIT(key)) {
            pack_text(&packer, schema_fields[key].name);
            pack_value(&packer, message, &schema_fields[key]);
        }
    }
    struct frame_prefix prefix = {(uint32_t)(sink.used - sizeof prefix), payload_size};
    memcpy(frame, &prefix, sizeof prefix);
    return sink.used;
}
