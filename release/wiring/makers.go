package wiring

import (
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
)

// mayBeMade reports a class of which a @Bean method, or a library, may make a bean.
func (m *model) mayBeMade(name string) bool {
	makes := func(b *bean) bool {
		wider := b.member != nil && (b.typeName == "java/lang/Object" || m.is(name, b.typeName))
		return b.typeName == name || (wider || m.is(b.typeName, factoryBean)) && slices.Contains(b.class.Refers, name)
	}
	isItsFactory := func(other *Class) bool { return slices.Contains(other.Refers, name) && m.is(other.Name, factoryBean) }
	return m.libraryMayMake(name) || slices.ContainsFunc(m.beans, makes) || slices.ContainsFunc(m.Classes, isItsFactory)
}

func (m *model) libraryMayMake(name string) bool {
	class := m.find(name)
	registers := func(annotation classfile.Applied) bool {
		return m.mayRegister(annotation) && (annotation.Type != mapper || !m.scansForMappers())
	}
	if slices.Contains(m.named, name+"/") || slices.ContainsFunc(class.Annotations, registers) {
		return true
	}
	within := func(prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix) })
	}
	switch {
	case !class.Any(classfile.Interface):
		return class.Annotations.Has(boundProperties) && (within(m.named) || within(m.boundRoots))
	case m.is(name, repository):
		return within(m.named) || within(m.repositoryRoots)
	}
	// Libraries make beans of interfaces: mappers, clients.
	return within(m.named) || slices.ContainsFunc(m.ancestry(name), func(super string) bool { return !m.own[super] && !plainSupertype().MatchString(super) })
}

// plainSupertype matches the interfaces whose subtypes no library implements.
var plainSupertype = lazy.Regexp(`^(java|org/springframework/(beans|boot|context|core|security|web)|com/baomidou/mybatisplus/extension)/`)

// scansForMappers reports a @MapperScan, which ends the starter's own search for @Mapper. That of tk.mybatis may go on.
func (m *model) scansForMappers() bool {
	scans := func(b *bean) bool {
		return b.certainty == sure && b.annotations.Has("org/mybatis/spring/annotation/MapperScan")
	}
	return slices.ContainsFunc(m.beans, scans) && !m.HasClass("tk/mybatis/spring/annotation/MapperScan")
}

const (
	mapper          = "org/apache/ibatis/annotations/Mapper"
	factoryBean     = spring + "beans/factory/FactoryBean"
	repository      = spring + "data/repository/Repository"
	boundProperties = spring + "boot/context/properties/ConfigurationProperties"
)

// inert are the annotations that are known to make no bean, other than through a scan.
var inert = lazy.Regexp(`^(java|kotlin|lombok|io/swagger|org/aspectj|com/fasterxml|(javax|jakarta)/(persistence|validation|transaction)|` +
	`org/springframework/(stereotype|transaction|validation|web/bind|context|core|cache|scheduling|security|boot/autoconfigure|boot/context/properties))/`)

func (m *model) mayRegister(annotation classfile.Applied) bool {
	return !inert().MatchString(annotation.Type) && !m.isStereotype(annotation.Type)
}
