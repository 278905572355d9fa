package main

import (
	"go/constant"
	"go/types"
	"strings"
)

// register adds a package's exported names to the interpreter's table of imports.
func (f *file) register(p *types.Package) {
	var interfaces []*types.TypeName
	f.printf(`
func init() {
	p := imports.Package{
		Name: %q,
		Binds: map[string]reflect.Value{},
		Types: map[string]reflect.Type{},
		Proxies: map[string]reflect.Type{},
		Untypeds: map[string]string{},
		Wrappers: map[string][]string{},
	}
	imports.Packages[%q] = p
`, p.Name(), p.Path())
	for _, name := range p.Scope().Names() {
		object := p.Scope().Lookup(name)
		if !object.Exported() || isGeneric(object.Type()) {
			continue
		}
		switch object := object.(type) {
		case *types.Func:
			f.printf("p.Binds[%q] = reflect.ValueOf(%s)\n", name, f.qualified(object))
		case *types.Var:
			f.printf("p.Binds[%q] = reflect.ValueOf(&%s).Elem()\n", name, f.qualified(object))
		case *types.Const:
			f.registerConstant(object)
		case *types.TypeName:
			f.printf("p.Types[%q] = reflect.TypeFor[%s]()\n", name, f.qualified(object))
			if promoted := promotedMethods(object.Type()); promoted != nil {
				f.printf("p.Wrappers[%q] = %#v\n", name, promoted)
			}
			if canImplement(object.Type()) {
				f.printf("p.Proxies[%q] = reflect.TypeFor[%s]()\n", name, f.proxyName(object))
				interfaces = append(interfaces, object)
			}
		}
	}
	f.printf("}\n")
	for _, object := range interfaces {
		f.declareProxy(object)
	}
}

func (f *file) registerConstant(c *types.Const) {
	value := f.qualified(c)
	if kind, untyped := strings.CutPrefix(c.Type().String(), "untyped "); untyped {
		exact := c.Val().ExactString()
		switch kind {
		case "string":
			exact = constant.StringVal(c.Val())
		case "int":
			value = "float64(" + value + ")" // it may overflow an int, and cells see only the exact form
		}
		f.printf("p.Untypeds[%q] = %q\n", c.Name(), kind+":"+exact)
	}
	f.printf("p.Binds[%q] = reflect.ValueOf(%s)\n", c.Name(), value)
}

// isGeneric reports whether t has type parameters or constrains one. Neither exists at run time.
func isGeneric(t types.Type) bool {
	if i, ok := t.Underlying().(*types.Interface); ok && !i.IsMethodSet() {
		return true
	}
	generic, ok := t.(interface{ TypeParams() *types.TypeParamList })
	return ok && generic.TypeParams().Len() > 0
}

// promotedMethods lists the methods of embedded fields, which reflection cannot tell from t's own.
func promotedMethods(t types.Type) (names []string) {
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() && len(method.Index()) > 1 {
			names = append(names, method.Obj().Name())
		}
	}
	return names
}
