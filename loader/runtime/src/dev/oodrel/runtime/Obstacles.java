package dev.oodrel.runtime;

import java.util.Map;

/**
 * Finds what keeps a generation that has started from giving way to another, or from taking over.
 */
final class Obstacles {
    /**
     * Their libraries keep these in static fields, so that a second start would find the first
     * one's.
     */
    private static final String[] JVM_WIDE = {
        "javax.cache.CacheManager",
        "net.sf.ehcache.CacheManager",
        "com.hazelcast.core.HazelcastInstance",
        "org.infinispan.manager.EmbeddedCacheManager",
        "org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ",
        "org.apache.activemq.broker.BrokerService",
        "org.springframework.beans.factory.aspectj.AnnotationBeanConfigurerAspect",
        "org.springframework.transaction.aspectj.AbstractTransactionAspect",
        "org.springframework.instrument.classloading.LoadTimeWeaver",
        "org.springframework.transaction.jta.JtaTransactionManager",
    };

    private Obstacles() {}

    /** Throws the first that it finds. */
    static void check(Generation generation) throws InterruptedException, IllegalAccessException {
        if (!generation.obstacle.isEmpty()) {
            throw new Obstacle(generation.obstacle);
        }
        if (generation.spring.context == null || !generation.spring.isRecent()) {
            throw new Obstacle("a reload takes a started application of Spring Boot 2.7 or later");
        }
        if (generation.work.quartz.hasDatabaseStore()) {
            throw new Obstacle(
                    "Quartz keeps its jobs in a database, through connections that are the whole JVM's");
        }
        checkBeans(generation.spring);
        SessionBeans.checkNoneRegistered(generation.spring);
        Launcher.libraries.checkBorrowed();
        generation.own.checkNoneLasts();
    }

    private static void checkBeans(Spring spring) {
        Map<String, Object> beans = spring.singletons();
        for (String name : JVM_WIDE) {
            Class<?> type = Launcher.libraries.shares(name) ? Reflect.type(name) : null;
            beans.forEach(
                    (bean, object) -> {
                        if (type != null && type.isInstance(object)) {
                            throw new Obstacle(
                                    "the bean "
                                            + bean
                                            + " is a "
                                            + name
                                            + ", which is the whole JVM's");
                        }
                    });
        }
    }
}
