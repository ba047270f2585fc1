package dsl

// RenewAfter lowers the number of loaded objects at which a worker is replaced.
func (rt *Runtime) RenewAfter(objects int) { rt.wear.limit = objects }
