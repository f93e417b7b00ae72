/** The routes and commands that create, show and remove volumes, snapshots and CSI plug-ins. */
@NullMarked
package dev.steppe.scheduler.fleet.volume;

import org.jspecify.annotations.NullMarked;
