#include <errno.h>
#include <inttypes.h>
#include <msgpack.h>
#include <stdio.h>
#include <string.h>

#include "protocol/message.h"
#include "protocol/method.h"
#include "protocol/placement.h"
#include "protocol/schema.h"

/* Longer than any valid name, so that one cut to this size matches none. */
enum {
    WORD_SIZE = 64
};

static bool read_text(const msgpack_object *object, char *text, size_t size) {
    if (object->type != MSGPACK_OBJECT_STR)
        return false;
    size_t length = object->via.str.size < size ? object->via.str.size : size - 1;
    if (length > 0) /* an empty string may have no address */
        memcpy(text, object->via.str.ptr, length);
    text[length] = '\0';
    return strlen(text) == length;
}

static bool read_param(const msgpack_object_kv *entry, struct recipe *recipe, struct error *error) {
    char name[WORD_SIZE];
    char shown[WORD_SIZE] = "a value of another type";
    if (!read_text(&entry->key, name, sizeof name))
        return FAIL(error, ERROR_MALFORMED, "a key of 'params' is not a string");
    switch (entry->val.type) {
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return recipe_set_integer(recipe, name, entry->val.via.u64, error);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return recipe_set_real(recipe, name, entry->val.via.f64, error);
    case MSGPACK_OBJECT_BOOLEAN:
        return recipe_set_flag(recipe, name, entry->val.via.boolean, error);
    case MSGPACK_OBJECT_STR:
        if (read_text(&entry->val, shown, sizeof shown))
            return recipe_set_word(recipe, name, shown, error);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        (void)snprintf(shown, sizeof shown, "%" PRId64, entry->val.via.i64);
        break;
    default:
        break;
    }
    return recipe_refuse(recipe, name, shown, error);
}

static bool read_params(const msgpack_object_map *map, struct recipe *recipe, struct error *error) {
    for (uint32_t i = 0; i < map->size; i++)
        if (!read_param(&map->ptr[i], recipe, error))
            return false;
    return true;
}

static bool read_choice(const struct field *field, const char *word, unsigned *choice,
                        struct error *error) {
    for (unsigned i = 0; field->choices[i]; i++) {
        if (strcmp(field->choices[i], word) == 0) {
            *choice = i;
            return true;
        }
    }
    return FAIL(error, ERROR_MALFORMED, "unknown %s '%s'", field->name, word);
}

static bool wrong_type(const struct field *field, const char *expected, struct error *error) {
    return FAIL(error, ERROR_MALFORMED, "'%s' must be %s", field->name, expected);
}

static bool read_word(const struct field *field, const msgpack_object *object,
                      struct message *message, struct error *error) {
    char word[WORD_SIZE];
    if (!read_text(object, word, sizeof word))
        return wrong_type(field, "a string", error);
    switch (field->kind) {
    case FIELD_METHOD:
        return recipe_init(&message->recipe, word, error);
    case FIELD_DTYPE:
        return dtype_parse(word, &message->recipe.dtype, error);
    case FIELD_PLACEMENT:
        return placement_parse(word, &message->device, error);
    case FIELD_ERROR:
        message->error.code = error_from_name(word);
        return true;
    default:
        return read_choice(field, word, (void *)((char *)message + field->offset), error);
    }
}

static bool read_value(const struct field *field, const msgpack_object *object,
                       struct message *message, struct error *error) {
    void *value = (char *)message + field->offset;
    switch (field->kind) {
    case FIELD_NUMBER:
        if (object->type != MSGPACK_OBJECT_POSITIVE_INTEGER)
            return wrong_type(field, "a whole number, 0 or more", error);
        *(uint64_t *)value = object->via.u64;
        return true;
    case FIELD_FLAG:
        if (object->type != MSGPACK_OBJECT_BOOLEAN)
            return wrong_type(field, "true or false", error);
        *(bool *)value = object->via.boolean;
        return true;
    case FIELD_TEXT:
        return read_text(object, value, field->size) || wrong_type(field, "a string", error);
    case FIELD_BYTES:
        if (object->type != MSGPACK_OBJECT_BIN || object->via.bin.size != field->size)
            return FAIL(error, ERROR_MALFORMED, "'%s' must be %zu bytes", field->name, field->size);
        memcpy(value, object->via.bin.ptr, field->size);
        return true;
    case FIELD_PARAMS:
        if (object->type != MSGPACK_OBJECT_MAP)
            return wrong_type(field, "a map", error);
        return read_params(&object->via.map, &message->recipe, error);
    case FIELD_RETRYABLE: /* follows from the code */
        return true;
    default:
        return read_word(field, object, message, error);
    }
}

/* A header's values by key. They are read in the order of the keys, not of the map, since the
 * method must be known before its parameters. */
struct entries {
    const msgpack_object *values[KEY_LIMIT];
    char unknown[WORD_SIZE];
    bool has_unknown;
    struct error fault; /* is reported once the id has been read */
};

/* Fails only if the id is in doubt. */
static bool sort_entries(const msgpack_object_map *map, struct entries *entries,
                         struct error *error) {
    for (uint32_t i = 0; i < map->size; i++) {
        char name[WORD_SIZE];
        if (!read_text(&map->ptr[i].key, name, sizeof name)) {
            error_set(&entries->fault, ERROR_MALFORMED,
                      "a key of the frame's header is not a string");
            continue;
        }
        int key = 0;
        while (key < KEY_LIMIT && strcmp(schema_fields[key].name, name) != 0)
            key++;
        if (key == KEY_LIMIT) {
            memcpy(entries->unknown, name, sizeof name);
            entries->has_unknown = true;
        } else if (entries->values[key]) {
            error_set(key == KEY_ID ? error : &entries->fault, ERROR_MALFORMED,
                      "the frame's header has '%s' twice", name);
            if (key == KEY_ID)
                return false;
        } else {
            entries->values[key] = &map->ptr[i].val;
        }
    }
    return true;
}

static bool read_key(const struct entries *entries, int key, struct message *message,
                     struct error *error) {
    return !entries->values[key] ||
           read_value(&schema_fields[key], entries->values[key], message, error);
}

static bool read_header(const msgpack_object *header, bool is_request, struct message *message,
                        struct error *error) {
    struct entries entries = {0};
    if (header->type != MSGPACK_OBJECT_MAP)
        return FAIL(error, ERROR_MALFORMED, "the frame's header is not a map");
    if (!sort_entries(&header->via.map, &entries, error) ||
        !read_key(&entries, KEY_ID, message, error) ||
        !read_key(&entries, KEY_FDS, message, error) || !read_key(&entries, KEY_OP, message, error))
        return false;
    if (entries.fault.code) {
        *error = entries.fault;
        return false;
    }
    if (!entries.values[KEY_OP])
        return FAIL(error, ERROR_MALFORMED, "the frame's header has no 'op'");

    const char *op = schema_fields[KEY_OP].choices[message->op];
    if (message->op != OP_HELLO && is_request != (message->op < OP_FIRST_REPLY))
        return FAIL(error, ERROR_MALFORMED, "op '%s' goes in the other direction", op);
    if (is_request && entries.has_unknown)
        return FAIL(error, ERROR_MALFORMED, "op '%s' has no key '%s'", op, entries.unknown);

    const struct op_keys *keys = &schema_ops[message->op];
    for (int key = 0; key < KEY_LIMIT; key++) {
        const char *name = schema_fields[key].name;
        if (!entries.values[key] && (keys->required & KEY_BIT(key)))
            return FAIL(error, ERROR_MALFORMED, "op '%s' needs the key '%s'", op, name);
        if ((keys->required | keys->optional) & KEY_BIT(key)) {
            if (!read_key(&entries, key, message, error))
                return false;
        } else if (is_request && entries.values[key]) {
            return FAIL(error, ERROR_MALFORMED, "op '%s' has no key '%s'", op, name);
        }
    }
    return !(keys->required & KEY_BIT(KEY_METHOD)) || recipe_check(&message->recipe, error);
}

static bool decode(const uint8_t *header, size_t size, bool is_request, struct message *message,
                   struct error *error) {
    *message = (struct message){.device = PLACE_AUTO};
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t offset = 0;
    errno = 0; /* msgpack-c reports deep nesting as a lack of memory too */
    bool ok = frame_header_is_whole(header, size) &&
              msgpack_unpack_next(&unpacked, (const char *)header, size, &offset) ==
                  MSGPACK_UNPACK_SUCCESS;
    if (ok)
        ok = read_header(&unpacked.data, is_request, message, error);
    else if (errno == ENOMEM)
        (void)FAIL_NO_MEMORY(error);
    else
        error_set(error, ERROR_MALFORMED, "the frame's header is not one whole msgpack map");
    msgpack_unpacked_destroy(&unpacked);
    return ok;
}

bool message_decode_request(const uint8_t *header, size_t size, struct message *message,
                            struct error *error) {
    return decode(header, size, true, message, error);
}

bool message_decode_reply(const uint8_t *header, size_t size, struct message *message,
                          struct error *error) {
    return decode(header, size, false, message, error);
}
