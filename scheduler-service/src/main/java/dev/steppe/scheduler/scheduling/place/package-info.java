/** Where an allocation goes: filters that say why, scorers that explain themselves, and the fit check. */
@NullMarked
package dev.steppe.scheduler.scheduling.place;

import org.jspecify.annotations.NullMarked;
