(** Points of the real line, as tokens. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model.
Import ListNotations.
Open Scope R_scope.

(** The number a as a point of the line. *)
Definition point (a : R) : vec := fun _ => a.
