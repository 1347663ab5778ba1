(** Lemma 22: the supremum of a Gaussian process stays near its mean.

    The process is given by linear forms X(t) = <a_t, g> of independent standard normals g_i, so
    that E X(t)² = |a_t|². By Gram-Schmidt, countably many jointly Gaussian variables of mean 0
    always have the law of such forms. A separable process has its supremum on a countable set. *)

From Coq Require Import Reals List.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Law Measure Lipschitz Processes.
Open Scope R_scope.

(** The mean of h(g_0, ..., g_(m-1), 0, ...), under the normal law in each entry in turn. *)
Fixpoint normals_mean (m : nat) (h : vec -> R) : R :=
  match m with
  | O => h (fun _ => 0)
  | S k => normal_mean (fun z => normals_mean k (fun g => h (fun i => if i =? k then z else g i)))
  end.

(** g_0, ..., g_(m-1) are independent standard normals: every bounded Lipschitz function of them
    has that mean. *)
Definition independent_normals {S : Type} (E : expectation S) (g : S -> vec) (m : nat) : Prop :=
  forall h L, Law.bounded h -> (forall x y, Rabs (h x - h y) <= L * euclid m x y) ->
  upper E (fun w => h (g w)) = normals_mean m h.

(** M lies u above its mean, or u below it, each with a chance of at most e^(-u²/2σ²). *)
Definition concentrates {S : Type} (E : expectation S) (M : S -> Rbar) (sigma : R) : Prop :=
  forall mean u, expects E M mean -> 0 < u ->
  chance_of E (fun w => Rbar_le (mean + u) (M w)) <= exp (- (u ^ 2 / (2 * sigma ^ 2))) /\
  chance_of E (fun w => Rbar_le (M w) (mean - u)) <= exp (- (u ^ 2 / (2 * sigma ^ 2))).

(** Finitely many forms of m normals. *)
Definition lemma_22_finite : Prop :=
  forall (S : Type) (E : expectation S) g m (forms : list vec) sigma,
  independent_normals E g m -> 0 < sigma -> (forall a, In a forms -> square m a <= sigma ^ 2) ->
  concentrates E (fun w => largest_size (fun a => dot m a (g w)) forms) sigma.

(** A sequence of forms, of which the k-th reads the first m_k normals. *)
Definition lemma_22 : Prop :=
  forall (S : Type) (E : expectation S) g (m : nat -> nat) (a : nat -> vec) sigma,
  monotone_convergence E -> (forall k, independent_normals E g (m k)) ->
  0 < sigma -> (forall k, square (m k) (a k) <= sigma ^ 2) ->
  concentrates E (fun w => supremum_size (fun k => dot (m k) (a k) (g w))) sigma.
