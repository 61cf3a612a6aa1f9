/* Settings, as plain values that can be copied from a session to a query and between processes. */
#pragma once

#include "runtime/base/list.h"
#include "runtime/base/str.h"

typedef bool SettingBOOL;
typedef u64 SettingNUMBER;
typedef f64 SettingFLOAT;
typedef f64 SettingSECONDS;
typedef char SettingTEXT[64];
typedef char SettingLONG_TEXT[1024];

#define MOST_SETTING_LIMITS 32

typedef enum { SETTING_WRITABLE, SETTING_CONSTANT, SETTING_CHANGEABLE_IN_READONLY } Writability;

/* What a user's profile lets them do with one setting. */
typedef struct {
    u16 number;
    u8 writability;
    bool has_min, has_max;
    f64 min, max;
} SettingLimit;

typedef struct {
#define X(kind, name, initial, description) Setting##kind name;
#include "sql/settings.def"
#undef X
    char parameters[2048]; /* from SET param_name: each name and value ends in a zero byte */
    u32 limit_count;
    SettingLimit limits[MOST_SETTING_LIMITS];
} Settings;

extern const Settings default_settings;

/* One `name = value` of SET or SETTINGS. */
typedef struct {
    Str name;
    Str value;
    bool quoted;     /* written as a string */
    bool to_default; /* name = DEFAULT */
} SettingChange;

typedef LIST(SettingChange) SettingChanges;

/* Sets one from its text. Fails with UNKNOWN_SETTING, or if the value does not suit it. */
void settings_set(Settings *settings, Str name, Str value);
/* The same on a user's behalf: fails with READONLY if `readonly` forbids the change. */
void settings_change(Settings *settings, Str name, Str value);
/* All of a user's changes, or none. */
void settings_apply(Settings *settings, SettingChanges changes);
/* Makes later changes on a user's behalf fail with SETTING_CONSTRAINT_VIOLATION unless they keep to these bounds.
 * An empty bound, or SETTING_WRITABLE without `is_said`, leaves that as it was. */
void settings_limit(Settings *settings, Str name, Str min, Str max, Writability writability, bool is_said);
/* The value of SET param_name, if there was one. */
bool settings_parameter(const Settings *settings, Str name, Str *value);

/* The changes that turn the defaults into these settings. */
SettingChanges settings_differences(Arena *arena, const Settings *settings);

/* A row of system.settings. */
typedef struct {
    const char *name;
    const char *type; /* Bool, UInt64, Float, Seconds or String */
    const char *description;
    Str value;
    Str initial;
} SettingInfo;

/* Every name that can be set has a number below settings_count(). */
u32 settings_count(void);
SettingInfo settings_describe(Arena *arena, const Settings *settings, u32 number);
bool settings_has(Str name);
/* Fails with UNKNOWN_SETTING. */
u32 settings_find(Str name);
