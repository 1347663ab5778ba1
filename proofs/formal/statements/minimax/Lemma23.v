(** Lemma 23: Dudley's entropy integral, with the centres of the covers in the index set T.

    It is a little more general than printed. D may be any bound on the diameter, and N any
    bound on the covering numbers that does not increase, as they themselves do not. Of the
    metric tau, only its sign is used. *)

From Coq Require Import Reals List.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law Processes.
Open Scope R_scope.

Section Process.
  Context {S T : Type} (E : expectation S) (X : T -> S -> R) (tau : T -> T -> R).

  (** Definition 5: E exp(λ (X(t) - X(s))) <= exp(λ² τ(s, t)² / 2). *)
  Definition sub_gaussian_process : Prop :=
    forall s t lambda, expects_at_most E (fun w => exp (lambda * (X t w - X s w)))
                                         (exp (lambda ^ 2 * tau s t ^ 2 / 2)).

  (** At most N(ε) balls of radius ε, with centres in T, cover T. *)
  Definition covering_bound (N : R -> nat) : Prop :=
    (forall eps eps', 0 < eps <= eps' -> (N eps' <= N eps)%nat) /\
    forall eps, 0 < eps -> exists centres, (length centres <= N eps)%nat /\
      forall t, exists s, In s centres /\ tau s t <= eps.

  (** The integral of √(ln 2N) from 0 to b is at most I. It is improper at 0. *)
  Definition entropy_integral_le (N : R -> nat) (b I : R) : Prop :=
    0 <= I /\ forall a, 0 < a < b -> RInt (fun eps => sqrt (ln (2 * INR (N eps)))) a b <= I.

  (** The mean of M is at most E |X(t_0)| + 4 √2 times that integral up to D/2. *)
  Definition dudley_bound (M : S -> Rbar) : Prop :=
    forall D N I t0 start, sub_gaussian_process -> (forall s t, 0 <= tau s t <= D) ->
    covering_bound N -> entropy_integral_le N (D / 2) I ->
    expects_at_most E (fun w => Rabs (X t0 w)) start ->
    expects_at_most E M (start + 4 * sqrt 2 * I).
End Process.

(** The maximum over any finitely many indices. *)
Definition lemma_23_finite : Prop :=
  forall (S T : Type) (E : expectation S) (X : T -> S -> R) tau (indices : list T),
  dudley_bound E X tau (fun w => largest_size (fun t => X t w) indices).

(** The supremum over a sequence of indices, such as determines that of a separable process. *)
Definition lemma_23 : Prop :=
  forall (S T : Type) (E : expectation S) (X : T -> S -> R) tau (t : nat -> T),
  monotone_convergence E -> dudley_bound E X tau (fun w => supremum_size (fun k => X (t k) w)).
