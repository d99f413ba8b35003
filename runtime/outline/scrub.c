#include "outline/scrub.h"

#include "outline/calendar.h"
#include "outline/derive.h"

#include <stdio.h>

/* A calendar of a few days lists the whole week, so that the days it gains are in order. */
static bool is_weekday(const Outline *outline, Text text) {
  for (const char *const *name = CALENDAR_WEEKDAYS; outline->shape.calendar && *name; name++) {
    if (text_equal(text, text_of(*name))) return true;
  }
  return false;
}

/* Whether it had to replace `*texts`, whose codes are held by the fields from `first` to `last`. */
static bool scrub_texts(Job *job, Outline *outline, Dictionary **texts, int first, int last, Text mentioned) {
  const Dictionary *old = *texts;
  bool *stays = job_zeroed(job, (size_t)old->count, sizeof *stays), all_stay = true;
  if (!stays) return false;
  for (int f = first; f <= last; f++) {
    for (int32_t m = 0; outline->fields[f] && m < outline->count; m++) {
      if (outline->fields[f][m] >= 0) stays[outline->fields[f][m]] = true;
    }
  }
  for (int32_t code = 0; code < old->count; code++) {
    Text text = dictionary_text(old, code);
    stays[code] = stays[code] || text.length == 0 || is_weekday(outline, text) ||
                  memmem(mentioned.bytes, mentioned.length, text.bytes, text.length);
    all_stay &= stays[code];
  }
  Dictionary *scrubbed = all_stay ? NULL : dictionary_new(job);
  for (int32_t code = 0; scrubbed && code < old->count; code++) {
    char blot[sizeof SCRUB_MARK "-2147483648"];
    if (!stays[code]) (void)snprintf(blot, sizeof blot, SCRUB_MARK "%d", code);
    if (dictionary_add(job, scrubbed, stays[code] ? dictionary_text(old, code) : text_of(blot)) < 0) return false;
  }
  if (!scrubbed) return false;
  shared_release(old);
  *texts = shared_retain(scrubbed);
  return true;
}

Outline *scrub_outline(Job *job, const Outline *outline, Text mentioned) {
  Outline *copy = outline_copy(job, outline, 0);
  if (!copy) return NULL;
  bool differs = scrub_texts(job, copy, &copy->names, MEMBER_KEY, MEMBER_LABEL, mentioned);
  differs |= scrub_texts(job, copy, &copy->ranked, MEMBER_ORDER, MEMBER_SIGN, mentioned);
  for (int a = 0; a < copy->shape.attribute_count; a++)
    differs |= scrub_texts(job, copy, &copy->values[a], MEMBER_ATTRIBUTE + a, MEMBER_ATTRIBUTE + a, mentioned);
  if (job_failed(job)) return NULL;
  if (!differs) return job_keep(job, outline);
  return derive_all(job, copy, NULL) ? copy : NULL;
}
