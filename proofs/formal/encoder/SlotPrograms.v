(** Every network of equation (1) is a straight-line program, [network_computable].

    A token holds numbers in slots. An instruction reads linear forms of the slots, and fills the
    next empty slot with a ReLU or with an attention average. Nothing is ever erased. *)

From Coq Require Import Reals List Lra Lia FunctionalExtensionality.
From Lemmaformer Require Import Model Networks Sums RealFacts Blocks.
Import ListNotations.
Open Scope R_scope.

Inductive instruction := Rectify (u : vec) | Average (k : nat) (K Q : mat) (u : vec).

(** The attention average of the values, under keys and queries of k rows. *)
Definition attention_average (n k : nat) (keys queries : mat) (values : vec) (j : nat) : R :=
  Sum n (fun l => values l * softmax n (product k (transpose keys) queries) l j).

Section Programs.
  (** There are n tokens, and the input fills [base] slots. *)
  Variables (n base : nat).

  (** A program lists its last instruction first. *)
  Definition filled (p : list instruction) : nat := length p + base.

  (** The form u of the first a slots, which the token j sees multiplied by rho j. *)
  Definition reading (a : nat) (rho : vec) (Z : mat) (u : vec) (j : nat) : R :=
    rho j * Sum a (fun i => u i * Z i j).

  Definition result (read : vec -> vec) (op : instruction) (j : nat) : R :=
    match op with
    | Rectify u => Rmax (read u j) 0
    | Average k K Q u =>
        attention_average n k (fun c => read (K c)) (fun c => read (Q c)) (read u) j
    end.

  Fixpoint run_program (rho : mat -> vec) (p : list instruction) (start : mat) : mat :=
    match p with
    | [] => start
    | op :: p' => let Z := run_program rho p' start in
        fun i j => Z i j + eye (filled p') i * result (reading (filled p') (rho Z) Z) op j
    end.

  (** * Programs that read exactly *)

  Variable start : mat -> mat.
  Hypothesis empty : forall X i j, (base <= i)%nat -> start X i j = 0.
  Hypothesis has_one : (0 < base)%nat /\ forall X j, start X O j = 1.

  Definition exact_read (p : list instruction) (X : mat) : vec -> vec :=
    reading (filled p) (fun _ => 1) (run_program (fun _ _ => 1) p (start X)).

  (** After p, the number f X j is a linear form of the slots of the token j. *)
  Definition readable (p : list instruction) (f : mat -> vec) : Prop :=
    exists u, forall X, exact_read p X u = f X.
  Definition extends (p p' : list instruction) : Prop := forall f, readable p f -> readable p' f.
  Definition computable (f : mat -> vec) : Prop := forall p, exists p',
    extends p p' /\ readable p' f.

  Lemma unfilled rho p X j : forall i, (filled p <= i)%nat -> run_program rho p (start X) i j = 0.
  Proof.
    induction p as [|op p IH]; intros i Hi; [now apply empty|].
    change (S (filled p) <= i)%nat in Hi. cbn [run_program]. rewrite IH by lia.
    unfold eye. index_cases. ring.
  Qed.

  Lemma read_next op p X u c j :
    exact_read (op :: p) X (fun i => if (i <? filled p)%nat then u i else c) j
    = exact_read p X u j + c * result (exact_read p X) op j.
  Proof.
    unfold exact_read at 1 2. unfold reading. change (filled (op :: p)) with (S (filled p)).
    cbn [Sum run_program]. fold (exact_read p X). rewrite !Rmult_1_l. f_equal.
    - apply Sum_ext. intros i Hi. unfold eye. index_cases. ring.
    - rewrite unfilled by lia. unfold eye. index_cases. ring.
  Qed.

  Lemma extends_next op p : extends p (op :: p).
  Proof.
    intros f [u Hu]. exists (fun i => if (i <? filled p)%nat then u i else 0). intros X.
    extensionality j. rewrite read_next, Hu. ring.
  Qed.

  Lemma readable_next op p : readable (op :: p) (fun X => result (exact_read p X) op).
  Proof.
    exists (fun i => if (i <? filled p)%nat then zeros i else 1). intros X. extensionality j.
    rewrite read_next. unfold exact_read at 1, reading. rewrite Sum_zeros. ring.
  Qed.

  Lemma computable_ext f g : (forall X j, f X j = g X j) -> computable f -> computable g.
  Proof. intros E. replace g with f; [easy|]. extensionality X. extensionality j. apply E. Qed.

  Lemma computable_start i : (i < base)%nat -> computable (fun X => start X i).
  Proof.
    intros Hi p. exists p. split; [now intros f|]. induction p; [|now apply extends_next].
    exists (eye i). intros X. extensionality j. unfold exact_read, reading.
    rewrite Rmult_1_l. now apply (Sum_eye _ i (fun i => start X i j)).
  Qed.

  Lemma computable_linear a f b g : computable f -> computable g ->
    computable (fun X j => a * f X j + b * g X j).
  Proof.
    intros Hf Hg p. destruct (Hf p) as (p1 & first & Rf), (Hg p1) as (p2 & second & [v Hv]).
    destruct (second _ Rf) as [u Hu]. exists p2. split; [intros h Hh; auto|].
    exists (fun i => a * u i + b * v i). intros X. extensionality j. rewrite <- Hu, <- Hv.
    unfold exact_read, reading. rewrite !Rmult_1_l, <- !Sum_scale, <- Sum_plus.
    apply Sum_ext. intros. ring.
  Qed.

  Lemma computable_const c : computable (fun _ _ => c).
  Proof.
    destruct has_one as [one%computable_start E]. generalize (computable_linear c _ 0 _ one one).
    apply computable_ext. intros. rewrite E. ring.
  Qed.

  Lemma computable_plus f g : computable f -> computable g -> computable (fun X j => f X j + g X j).
  Proof.
    intros Hf Hg. generalize (computable_linear 1 f 1 g Hf Hg). apply computable_ext. intros. ring.
  Qed.

  (** The first r rows of F. *)
  Definition rows_computable (r : nat) (F : mat -> mat) : Prop :=
    forall i, (i < r)%nat -> computable (fun X => F X i).

  Lemma computable_product r W F i : rows_computable r F -> computable (fun X => product r W
    (F X) i).
  Proof.
    unfold product. induction r as [|r IH]; intros HF; [apply (computable_const 0)|].
    generalize (computable_linear 1 _ (W i r) _ (IH (fun k Hk => HF k (le_S _ _ Hk))) (HF r
      (le_n _))).
    apply computable_ext. intros. simpl. ring.
  Qed.

  Lemma read_rows r F : rows_computable r F -> forall p, exists p',
    extends p p' /\ forall p'', extends p' p'' ->
    exists U : mat, forall i, (i < r)%nat -> forall X, exact_read p'' X (U i) = F X i.
  Proof.
    intros HF p.
    enough (exists p', extends p p' /\ forall i, (i < r)%nat -> readable p' (fun X => F X i))
      as (p' & more & all).
    { exists p'. split; [easy|]. intros p'' later.
      apply (finite_choice zeros r (fun i u => forall X, exact_read p'' X u = F X i)).
      intros i Hi. now apply later, all. }
    induction r as [|r IH]; [exists p; split; [now intros f | lia]|].
    destruct IH as (p1 & first & all); [intros i Hi; apply HF; lia|].
    destruct (HF r (le_n _) p1) as (p2 & second & last). exists p2. split; [intros f Hf; auto|].
    intros i Hi. destruct (Nat.eq_dec i r) as [-> |]; [easy | apply second, all; lia].
  Qed.

  Lemma computable_relu f : computable f -> computable (fun X j => Rmax (f X j) 0).
  Proof.
    intros Hf p. destruct (Hf p) as (p' & more & u & Hu). exists (Rectify u :: p').
    split; [intros g Hg; now apply extends_next, more|].
    destruct (readable_next (Rectify u) p') as [v Hv]. exists v. intros X. now rewrite Hv, <- Hu.
  Qed.

  Lemma computable_average k K Q f : rows_computable k K -> rows_computable k Q -> computable f ->
    computable (fun X => attention_average n k (K X) (Q X) (f X)).
  Proof.
    intros HK HQ Hf p. destruct (read_rows k K HK p) as (p1 & first & keys).
    destruct (read_rows k Q HQ p1) as (p2 & second & queries), (Hf p2) as (p3 & third & u & Hu).
    destruct (keys p3) as [UK EK]; [intros g Hg; auto|]. destruct (queries p3 third) as [UQ EQ].
    exists (Average k UK UQ u :: p3). split; [intros g Hg; apply extends_next; auto|].
    destruct (readable_next (Average k UK UQ u) p3) as [v Hv]. exists v. intros X.
    rewrite Hv, <- Hu. extensionality j. unfold result, attention_average.
    replace (product k (transpose (K X)) (Q X)) with
      (product k (transpose (fun c => exact_read p3 X (UK c))) (fun c => exact_read p3 X (UQ c)));
      [easy|].
    extensionality l. extensionality j'. apply Sum_ext. intros c Hc. unfold transpose.
    now rewrite EK, EQ.
  Qed.

  (** * The layers of equation (1) *)

  Lemma block_computable B r : forall a F, block_fits a B -> rows_computable a F ->
    rows_computable r (fun X => run_block B (F X)).
  Proof.
    assert (map : forall A F i, rows_computable (inputs A) F ->
                  computable (fun X j => run_affine A (fun k => F X k j) i)).
    { intros A F i HF. apply computable_plus, computable_const.
      now apply (computable_product (inputs A) (weight A) F i). }
    destruct B as [hidden final]. unfold block_fits. simpl.
    induction hidden as [|A l IH]; intros a F fits HF.
    - intros i _. apply map. now rewrite <- fits.
    - destruct fits as [<- fits].
      apply (IH _ (fun X i j => Rmax (run_affine A (fun k => F X k j) i) 0) fits).
      intros i _. now apply computable_relu, map.
  Qed.

  Lemma attention_computable A F : rows_computable (rows A) F ->
    rows_computable (rows A) (fun X => run_attention n A (F X)).
  Proof.
    intros HF i Hi. apply computable_plus; [now apply HF|].
    induction (heads A) as [|h l IH]; [apply (computable_const 0) | apply computable_plus; [|easy]].
    unfold run_head. apply computable_product. intros c _.
    apply (computable_average (head_size A) (fun X => product (rows A) (W_K h) (F X))
             (fun X => product (rows A) (W_Q h) (F X)) (fun X => product (rows A) (W_V h) (F X) c));
      [intros c' _ .. |]; now apply computable_product.
  Qed.

  Theorem network_computable d T : well_formed d n T -> rows_computable (d_0 T) (embed T) ->
    rows_computable d (run T).
  Proof.
    intros (tokens & _ & first & rest) HF. unfold run. rewrite tokens.
    generalize (block_computable _ (outputs (final (first_block T))) _ _ first HF). revert rest.
    change (fun X => run_stages n (stages T) (run_block (first_block T) (embed T X))) with
      (fun X => run_stages n (stages T) ((fun X => run_block (first_block T) (embed T X)) X)).
    generalize (outputs (final (first_block T))) (fun X => run_block (first_block T) (embed T X)).
    induction (stages T) as [|[A B] l IH]; intros a F fits known; [now rewrite <- fits|].
    destruct fits as (<- & block & fits).
    apply (IH _ (fun X => run_block B (run_attention n A (F X))) fits).
    now apply (block_computable B _ (rows A)), attention_computable.
  Qed.
End Programs.
