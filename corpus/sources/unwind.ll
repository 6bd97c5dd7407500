; A call that may throw, with its landing pad.
declare void @work(i32)
declare void @clean_up()
declare i32 @__gxx_personality_v0(...)

define void @guarded(i32 %n) personality ptr @__gxx_personality_v0 {
entry:
  invoke void @work(i32 %n) to label %done unwind label %failed
done:
  ret void
failed:
  %exception = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %exception
}
