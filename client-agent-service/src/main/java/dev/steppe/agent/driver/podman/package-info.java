/** The podman driver: a translation of its keys into those of the docker driver, which runs the containers. */
@NullMarked
package dev.steppe.agent.driver.podman;

import org.jspecify.annotations.NullMarked;
